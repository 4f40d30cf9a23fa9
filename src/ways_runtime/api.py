"""The Python API."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from ways_runtime import values
from ways_runtime.library.labels import SURFACES
from ways_runtime.matching.decision import Candidate, Decision
from ways_runtime.matching.query import Query
from ways_runtime.problems import WaysError
from ways_runtime.workspace import open_by_hand

__all__ = ["Candidate", "Decision", "Matcher", "WaysError"]

PathLike = str | os.PathLike[str]


class Matcher:
    """Decides prompts as the hook does, but reads no session, runs no script and calls no judge.

    `bundle` defaults to `WAYS_BUNDLE`, then `data/bundle`, then the installed one. `ways` replaces
    all three roots. `settings` apply on top of the user's and the project's. Raises `WaysError`
    for a missing or damaged bundle, and for bad settings.
    """

    def __init__(
        self,
        bundle: PathLike | None = None,
        *,
        ways: PathLike | None = None,
        project: PathLike | None = None,
        settings: Mapping[str, object] | None = None,
    ) -> None:
        self._workspace = open_by_hand(_path(bundle), _path(ways), _path(project), settings)
        self._folder = os.path.abspath(project or ".")
        if self._workspace.bundle_error:
            raise WaysError(self._workspace.bundle_error)

    @property
    def problems(self) -> list[str]:
        """Why any way failed to load, as `file:line: message`, and why any encoder is unusable.

        The rest works without them.
        """
        return [*map(str, self._workspace.problems.errors), *self._workspace.bundle_faults()]

    def match(
        self,
        text: str,
        *,
        response: str = "",
        surface: Literal["prompt", "task", "bash", "file", "tool"] = "prompt",
    ) -> Decision:
        """`text` is a prompt, a task, a command, a path or a tool's name, as `surface` says."""
        query = Query(values.choice(surface, SURFACES), text, response)
        situation = self._workspace.situation(query.usual_scope, self._folder)
        return self._workspace.scanner.scan(query, situation)


def _path(path: PathLike | None) -> Path | None:
    if path is None:
        return None
    return Path(path)
