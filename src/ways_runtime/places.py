"""Where the user's files and our own state live."""

import hashlib
import os
import stat
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

PROJECT_SETTINGS = ".claude/ways.yaml"
PROJECT_WAYS = ".claude/ways"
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
        own = tuple(os.environ.get(name) for name in _READ_BY_LIBRARIES)
        return _places(
            named, environment.get("CLAUDE_CONFIG_DIR"), environment.get("XDG_CONFIG_HOME"), own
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

    def installed_bundle(self, project: Path | None = None) -> Path:
        """The link to the bundle installed for one project, or for all of them."""
        if project is None:
            return self.data / "bundle"
        return self.data / _link_name(str(project))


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


@lru_cache(64)
def _link_name(project: str) -> str:
    return f"bundle-{hashlib.sha256(os.fsencode(project)).hexdigest()[:12]}"


_as_path = lru_cache(64)(Path)


def current_project(environment: Mapping[str, str]) -> Path:
    """For a command that is run by hand, or by one of a way's scripts."""
    return project_at(environment.get("CLAUDE_PROJECT_DIR") or ".", Places.of(environment))


def project_at(folder: str, places: Places) -> Path:
    """An agent may start in a subfolder.

    The project is the nearest folder that has ways, settings or a bundle of its own, or else is
    the root of a repository. The search stops short of the home folder, and of other people's.
    """
    start = candidate = os.path.realpath(folder)
    home = os.path.expanduser("~")
    with suppress(OSError):
        owner = os.stat(start).st_uid
        while candidate not in (home, "/") and _belongs_to(candidate, owner):
            signs = [f"{candidate}/{sign}" for sign in (".git", PROJECT_WAYS, PROJECT_SETTINGS)]
            signs.append(f"{places.data}/{_link_name(candidate)}")
            if any(os.access(sign, os.F_OK, follow_symlinks=False) for sign in signs):
                return _as_path(candidate)
            candidate = os.path.dirname(candidate)
    return _as_path(start)


def _belongs_to(folder: str, owner: int) -> bool:
    found = os.stat(folder)
    return found.st_uid == owner and not found.st_mode & stat.S_ISVTX
