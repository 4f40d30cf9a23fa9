"""The workspaces that a long-lived process keeps open."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from ways_runtime.places import Places
from ways_runtime.scan.workspace import Workspace, open_workspace

_PROJECTS_KEPT = 16


@dataclass
class _Slot:
    workspace: Workspace | None = None
    opening: threading.Lock = field(default_factory=threading.Lock)


class Workspaces:
    def __init__(self) -> None:
        self._slot = lru_cache(_PROJECTS_KEPT)(lambda *_key: _Slot())

    def current(self, places: Places, project: Path, environment: Mapping[str, str]) -> Workspace:
        """Opened again whenever its bundle, settings or way files have changed."""
        bundle = named_bundle(environment)
        slot = self._slot(places, project, bundle)
        with slot.opening:
            old = slot.workspace
            if old is None or not old.is_current():
                slot.workspace = open_workspace(places, project, bundle)
                if old and old.bundle and old.bundle is not slot.workspace.bundle:
                    # Projects that have gone quiet would keep the old encoders in memory.
                    self._slot.cache_clear()
                    self._slot(places, project, bundle).workspace = slot.workspace
                return slot.workspace
            return old


def named_bundle(environment: Mapping[str, str]) -> Path | None:
    """A relative path would take the bundle, and its scripts, from whichever project is open."""
    path = Path(environment.get("WAYS_BUNDLE", "")).expanduser()
    if path.is_absolute():
        return path
    return None
