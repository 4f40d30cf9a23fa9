"""Where the user's files and our own state live."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

_APP = "ways-runtime"
_READ_BY_LIBRARIES = ("HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME")


@dataclass(frozen=True)
class Places:
    config: Path
    state: Path
    cache: Path
    data: Path
    claude: Path

    @staticmethod
    def of(environment: Mapping[str, str]) -> "Places":
        """Kept, with the paths below, since making them is a twentieth of a hook call's work."""
        named = environment.get("WAYS_HOME") or ""
        if named and not named.startswith(("/", "~")):
            named = os.path.abspath(named)
        current = tuple(os.environ.get(name) for name in _READ_BY_LIBRARIES)
        return _places(
            named, environment.get("CLAUDE_CONFIG_DIR"), environment.get("XDG_CONFIG_HOME"), current
        )

    @cached_property
    def config_file(self) -> Path:
        return self.config / "config.yaml"

    @cached_property
    def store(self) -> Path:
        return self.state / "store.sqlite"

    @cached_property
    def fault_log(self) -> Path:
        return self.state / "faults.log"

    @cached_property
    def vector_cache(self) -> Path:
        return self.cache / "vectors.sqlite"

    @cached_property
    def bundles(self) -> Path:
        return self.data / "bundles"

    @cached_property
    def keys(self) -> Path:
        return self.config / "keys"

    def key_file(self, engine: str) -> Path:
        return self.keys / engine

    def installed_bundle(self, project: Path | str | None = None) -> Path:
        """The link to the bundle installed for one project, or for all of them."""
        if project is None:
            return self.data / "bundle"
        return _project_link(self.data, str(project))


@lru_cache(16)
def _places(named: str, claude_folder: str | None, config_home: str | None, _own: object) -> Places:
    claude = Path(claude_folder or "~/.claude").expanduser()
    if named:
        home = Path(named).expanduser().absolute()
        return Places(home, home / "state", home / "cache", home, claude)

    import platformdirs

    # Settings, ways and keys stay where agent-ways keeps them, so that its users move nothing.
    config = Path(config_home or "~/.config").expanduser() / "agent-ways"
    dirs = platformdirs.PlatformDirs(_APP)
    return Places(config, dirs.user_state_path, dirs.user_cache_path, dirs.user_data_path, claude)


@lru_cache(256)
def _project_link(data: Path, project: str) -> Path:
    return data / f"bundle-{hashlib.sha256(os.fsencode(project)).hexdigest()[:12]}"
