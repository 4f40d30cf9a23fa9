"""Where the user's files and our own state live."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

_APP = "ways-runtime"
_READ_BY_LIBRARIES = ("HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME")
# The variables that move the coding agents' folders, and where those are otherwise.
_MOVING_CLIENTS = {
    "CLAUDE_CONFIG_DIR": "~/.claude",
    "CODEX_HOME": "~/.codex",
    "GEMINI_CLI_HOME": "~",
    "COPILOT_HOME": "~/.copilot",
    "XDG_CONFIG_HOME": "~/.config",
}


@dataclass(frozen=True)
class Places:
    config: Path
    state: Path
    cache: Path
    data: Path
    claude: Path
    codex: Path
    gemini: Path
    copilot: Path
    opencode: Path

    @staticmethod
    def of(environment: Mapping[str, str]) -> "Places":
        """Kept, with the paths below, since making them is a twentieth of a hook call's work."""
        named = environment.get("WAYS_HOME") or ""
        if named and not named.startswith(("/", "~")):
            named = os.path.abspath(named)
        current = tuple(os.environ.get(name) for name in _READ_BY_LIBRARIES)
        return _places(named, tuple(map(environment.get, _MOVING_CLIENTS)), current)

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
    def language_seen(self) -> Path:
        """Holds the code of the first language other than English that a prompt was in."""
        return self.state / "language-seen"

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
def _places(named: str, moved: tuple[str | None, ...], _read_by_libraries: object) -> Places:
    claude, codex, gemini, copilot, config_home = (
        Path(folder or usual).expanduser()
        for folder, usual in zip(moved, _MOVING_CLIENTS.values(), strict=True)
    )
    clients = (claude, codex, gemini / ".gemini", copilot, config_home / "opencode")
    if named:
        home = Path(named).expanduser().absolute()
        return Places(home, home / "state", home / "cache", home, *clients)

    import platformdirs

    # Settings, ways and keys stay where agent-ways keeps them, so that its users move nothing.
    config = config_home / "agent-ways"
    dirs = platformdirs.PlatformDirs(_APP)
    return Places(config, dirs.user_state_path, dirs.user_cache_path, dirs.user_data_path, *clients)


@lru_cache(256)
def _project_link(data: Path, project: str) -> Path:
    return data / f"bundle-{hashlib.sha256(os.fsencode(project)).hexdigest()[:12]}"
