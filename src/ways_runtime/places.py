"""Where the user's files and our own state live."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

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
    return project_at(environment.get("CLAUDE_PROJECT_DIR") or ".")


def project_at(folder: str) -> Path:
    return Path(os.path.realpath(folder))
