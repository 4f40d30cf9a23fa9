"""Where the user's files and our own state live."""

import hashlib
import os
import stat
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

PROJECT_SETTINGS = ".claude/ways.yaml"
PROJECT_WAYS = ".claude/ways"
_APP = "ways-runtime"


@dataclass(frozen=True)
class Places:
    config: Path
    state: Path
    cache: Path
    data: Path
    claude: Path

    @classmethod
    def of(cls, environment: Mapping[str, str]) -> Self:
        claude = Path(environment.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser()
        named = environment.get("WAYS_HOME")
        if named:
            home = Path(named).expanduser().absolute()
            return cls(home, home / "state", home / "cache", home, claude)

        import platformdirs

        # Settings, ways and keys stay where agent-ways keeps them, so that its users move nothing.
        config = Path(environment.get("XDG_CONFIG_HOME") or "~/.config").expanduser() / "agent-ways"
        dirs = platformdirs.PlatformDirs(_APP)
        return cls(config, dirs.user_state_path, dirs.user_cache_path, dirs.user_data_path, claude)

    @property
    def config_file(self) -> Path:
        return self.config / "config.yaml"

    @property
    def store(self) -> Path:
        return self.state / "store.sqlite"

    @property
    def fault_log(self) -> Path:
        return self.state / "faults.log"

    @property
    def vector_cache(self) -> Path:
        return self.cache / "vectors.sqlite"

    @property
    def bundles(self) -> Path:
        return self.data / "bundles"

    def key_file(self, engine: str) -> Path:
        return self.config / "keys" / engine

    def installed_bundle(self, project: Path | None = None) -> Path:
        """The link to the bundle installed for one project, or for all of them."""
        if project is None:
            return self.data / "bundle"
        return self.data / f"bundle-{hashlib.sha256(os.fsencode(project)).hexdigest()[:12]}"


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
            if any(os.access(sign, os.F_OK) for sign in signs):
                return Path(candidate)
            if places.installed_bundle(Path(candidate)).is_symlink():
                return Path(candidate)
            candidate = os.path.dirname(candidate)
    return Path(start)


def _belongs_to(folder: str, owner: int) -> bool:
    found = os.stat(folder)
    return found.st_uid == owner and not found.st_mode & stat.S_ISVTX
