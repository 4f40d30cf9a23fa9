"""Who a scan is for, and what it may spend."""

import glob
import math
import os
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ways_runtime.files import is_inside
from ways_runtime.library.way import Triggers, Way
from ways_runtime.limits import ALL_REGEXES_SECONDS


class Fault(NamedTuple):
    """Something that a scan had to do without."""

    message: str
    way: str | None = None


@dataclass
class Situation:
    """One hook call's, shared by all of its scans."""

    scope: str = "agent"
    project: Path | None = None
    shown: Collection[str] = ()
    embedding_seconds: float = math.inf
    regex_seconds: float = ALL_REGEXES_SECONDS
    faults: list[Fault] = field(default_factory=list)

    def meets(self, triggers: Triggers, way: Way) -> bool:
        """Whether every `when` condition holds."""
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
        return any(
            not confined_to or is_inside(self.project / name, confined_to)
            for spelling in (glob.escape(pattern), pattern)
            for name in glob.iglob(
                spelling, root_dir=self.project, recursive=True, include_hidden=True
            )
        )

    def _is_project(self, path: str) -> bool:
        return os.path.realpath(os.path.expanduser(path)) == str(self.project)
