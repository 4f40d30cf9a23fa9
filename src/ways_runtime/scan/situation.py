"""Who a scan is for."""

import os
from dataclasses import dataclass
from pathlib import Path

from ways_runtime.library.way import Triggers, Way
from ways_runtime.project import Project
from ways_runtime.scan.file_search import searches_in


@dataclass(frozen=True)
class Situation:
    scope: str = "agent"
    project: Project | None = None
    shown: frozenset[str] = frozenset()
    """The ways that the agent already has."""
    waived: frozenset[str] = frozenset()
    """The ways whose `when` is taken to hold."""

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
        is_confined = way.root.confined_to is not None
        return searches_in(way.root.folder_in(self.project), is_confined).finds(
            os.path.expanduser(pattern)
        )

    def _is_project(self, path: str) -> bool:
        named = Path(os.path.realpath(os.path.expanduser(path)))
        return self.project is not None and named in self.project.names()
