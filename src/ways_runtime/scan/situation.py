"""Who a scan is for, and what it may spend."""

import glob
import math
import os
from dataclasses import dataclass
from pathlib import Path

from ways_runtime.files import is_inside
from ways_runtime.library.way import Triggers, Way


@dataclass(frozen=True)
class Situation:
    scope: str = "agent"
    project: Path | None = None
    shown: frozenset[str] = frozenset()
    """The ways that the agent already has."""
    waived: frozenset[str] = frozenset()
    """The ways whose `when` is taken to hold."""
    embedding_seconds: float = math.inf

    def meets(self, triggers: Triggers, way: Way) -> bool:
        """Whether every `when` condition holds."""
        if way.id in self.waived:
            return True
        if triggers.when_project and not self._is_project(triggers.when_project):
            return False
        return not triggers.when_file_exists or self.has_file(triggers.when_file_exists, way)

    def has_file(self, pattern: str, way: Way) -> bool:
        if self.project is None:
            return False
        pattern = os.path.expanduser(pattern)
        confined_to = way.root.confined_to
        if confined_to and (os.path.isabs(pattern) or ".." in Path(pattern).parts):
            return False
        if not glob.has_magic(pattern):
            path = os.path.join(self.project, pattern)
            return os.path.lexists(path) and (not confined_to or is_inside(Path(path), confined_to))
        return any(
            not confined_to or is_inside(self.project / name, confined_to)
            for spelling in (glob.escape(pattern), pattern)
            for name in glob.iglob(
                spelling, root_dir=self.project, recursive=True, include_hidden=True
            )
        )

    def _is_project(self, path: str) -> bool:
        return os.path.realpath(os.path.expanduser(path)) == str(self.project)
