"""The workspaces that hook calls use. In a resident, threads keep them up to date."""

import math
import threading
import time
import traceback
from collections.abc import Callable, Mapping
from functools import partial

from ways_runtime.embedding.index import for_seconds
from ways_runtime.matching.query import Query, Situation
from ways_runtime.places import Places
from ways_runtime.project import Project
from ways_runtime.store.faults import log_fault
from ways_runtime.workspace import Workspace, named_bundle, open_workspace

_PROJECTS_KEPT = 16
# A call looks for changes in a root of up to this many files and folders. A larger one is polled.
_CHECKED_ON_A_CALL = 400
_POLL_SECONDS = 0.5
_POLLING_AFTER_A_CALL_SECONDS = 300
# What a call may wait for: reading each root, taking cached vectors, and embedding a few ways.
_READING_SECONDS = 1.0
_EMBEDDING_SECONDS = 1.5
_FEW_WAYS = 24
_PUBLISH_SECONDS = 3.0
# Between them, these make a scan build every index.
_WARMING = (
    *(Query("prompt", "the first. And then the second."), Query("bash", "a > b", "", "one")),
    Query("file", "a", written="b"),
)
_NOT_ENGLISH = Query("prompt", "ещё одна")

Opener = Callable[..., Workspace]


def for_one_call(places: Places, project: Project, environment: Mapping[str, str]) -> Workspace:
    """With no resident, each call does a little of the embedding."""
    bundle = named_bundle(environment)
    workspace = open_workspace(
        places, project, bundle, reading_seconds=2.0, waits_for_vectors=False
    )
    if any(way.embeddable and not way.is_bundled for way in workspace.scanner.by_id.values()):
        workspace.scanner.warm_up(for_seconds(_EMBEDDING_SECONDS), only_cached=True)
        workspace.scanner.warm_up(for_seconds(_READING_SECONDS))
    return workspace


class Workspaces:
    def __init__(self) -> None:
        self._keepers: dict[object, _Keeper] = {}
        self._lock = threading.Lock()

    def current(
        self, places: Places, project: Project, environment: Mapping[str, str]
    ) -> Workspace:
        key = (places, project, named_bundle(environment))
        with self._lock:
            keeper = self._keepers.pop(key, None)
            keeper = keeper or _Keeper(
                partial(open_workspace, *key, waits_for_vectors=False), places
            )
            self._keepers[key] = keeper
            oldest_key, oldest = next(iter(self._keepers.items()))
            # A project that has gone quiet would keep an old bundle's encoders in memory.
            is_outdated = oldest is not keeper and oldest.rests_on_old_files()
            if is_outdated or len(self._keepers) > _PROJECTS_KEPT:
                self._keepers.pop(oldest_key).last_call = -math.inf
        return keeper.current()


class _Keeper:
    """One project's workspace. Its thread reads and embeds, and rests when calls have ceased."""

    def __init__(self, opener: Opener, places: Places) -> None:
        self.last_call = 0.0
        self._open = opener
        self._places = places
        self._workspace: Workspace | None = None
        self._changed = threading.Condition()
        self._thread: threading.Thread | None = None
        self._is_wanted = False

    def current(self) -> Workspace:
        """After a small change, this waits for it, so that a way counts as soon as it is saved."""
        self.last_call = time.monotonic()
        workspace, was_resting = self._workspace, self._thread is None
        is_current = workspace and workspace.is_current(
            math.inf if was_resting else _CHECKED_ON_A_CALL
        )
        with self._changed:
            if self._thread is None:
                self._thread = threading.Thread(target=self._keep, daemon=True)
                self._thread.start()
            if not is_current and self._workspace is workspace:
                self._is_wanted = True
                self._changed.notify_all()
                seconds = _PUBLISH_SECONDS if workspace else None
                self._changed.wait_for(
                    lambda: self._workspace is not workspace or self._thread is None, seconds
                )
        # With none, the thread crashed. Trying here makes that this call's fault too.
        return self._workspace or self._open(reading_seconds=_READING_SECONDS)

    def rests_on_old_files(self) -> bool:
        return self._thread is None and not (self._workspace and self._workspace.is_current(0))

    def _keep(self) -> None:
        try:
            while self._step() or self._rest():
                pass
        except Exception as error:
            cause = f"reading the ways crashed: {error!r}\n{traceback.format_exc()}"
            log_fault(self._places.fault_log, cause)
            with self._changed:
                self._thread = None
                self._changed.notify_all()

    def _step(self) -> bool:
        """Whether there was anything to do."""
        workspace = self._workspace
        self._is_wanted = False
        if workspace and workspace.lister:
            workspace.lister.refresh()
        if workspace is None or not workspace.is_current():
            self._publish(self._open(reading_seconds=_READING_SECONDS))
            return True
        if workspace.unread:
            self._publish(self._open(reading_seconds=_PUBLISH_SECONDS))
            return True
        in_time = for_seconds(_EMBEDDING_SECONDS)
        left = workspace.scanner.warm_up(lambda: in_time() and not self._is_wanted)
        return bool(left.waiting) and not left.faults and self.last_call > -math.inf

    def _publish(self, workspace: Workspace) -> None:
        scanner = workspace.scanner
        waiting, faults = scanner.warm_up(for_seconds(_EMBEDDING_SECONDS), only_cached=True)
        if faults:
            workspace = workspace.watching_the_encoders()
        if 0 < waiting <= _FEW_WAYS:
            scanner.warm_up(for_seconds(_EMBEDDING_SECONDS))
        for query in (*_WARMING, *[_NOT_ENGLISH] * workspace.settings.localized):
            scanner.scan(query, Situation(project=workspace.project), lists_all_ways=False)
        with self._changed:
            self._workspace = workspace
            self._changed.notify_all()

    def _rest(self) -> bool:
        """Whether to go on afterwards."""
        with self._changed:
            if self._changed.wait_for(lambda: self._is_wanted, _POLL_SECONDS):
                return True
            if time.monotonic() - self.last_call < _POLLING_AFTER_A_CALL_SECONDS:
                return True
            self._thread = None
            return False
