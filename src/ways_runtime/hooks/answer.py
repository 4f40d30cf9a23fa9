"""From a call to its reply. This is the hook's error boundary: no fault gets past it."""

import sqlite3
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from ways_runtime.bundle.starter import has_fallen_behind
from ways_runtime.hooks.call import Call
from ways_runtime.hooks.client import END
from ways_runtime.hooks.respond import Response, respond
from ways_runtime.hooks.workspaces import for_one_call
from ways_runtime.hosts.command import renew_hooks
from ways_runtime.hosts.event import Event, Prompt, Start, Stop
from ways_runtime.hosts.host import Host, Reply, host_named
from ways_runtime.hosts.transcript import Transcript
from ways_runtime.limits import PAYLOAD_BYTES
from ways_runtime.places import Places
from ways_runtime.problems import WaysError
from ways_runtime.project import Project, project_at
from ways_runtime.scan.workspace import Workspace, installed_bundle
from ways_runtime.session import arrivals, store
from ways_runtime.session.conversation import Conversation
from ways_runtime.session.erasure import expire
from ways_runtime.session.faults import log_fault
from ways_runtime.settings import Settings
from ways_runtime.text.safe import one_line, well_formed

_NOTICE_CHARS = 300

WorkspaceSource = Callable[[Places, Project, Mapping[str, str]], Workspace]


class Answerer:
    def __init__(self, workspace_for: WorkspaceSource = for_one_call) -> None:
        self.idle_seconds = Settings.idle_seconds
        self._workspace_for = workspace_for
        self._stand_in_lock = threading.Lock()
        self._upgraded: set[tuple[Places, Project]] = set()
        self._upgrading = threading.Lock()

    def answer(self, call: Call) -> bytes:
        """One line, which may be empty."""
        places = Places.of(call.environment)
        if len(call.payload) > PAYLOAD_BYTES:
            limit = f"{PAYLOAD_BYTES // 2**20} MB"
            log_fault(
                places.fault_log, f"a payload over {limit} was not read, so nothing was shown"
            )
            return END
        try:
            return self._reply(call, places) + END
        except Exception as error:
            _log_crash(error, places)
            return END

    def take_back(self, call: Call) -> None:
        event = host_named(call.host).read(call.payload, call.environment)
        if event:
            with (
                suppress(WaysError),
                store.connected(Places.of(call.environment).store) as database,
            ):
                conversation = Conversation(database, call.host, event.session, event.agent, Path())
                arrivals.take_back(conversation, call.id)

    def _reply(self, call: Call, places: Places) -> bytes:
        host = host_named(call.host)
        event = host.read(call.payload, call.environment)
        started_in = (event and event.folder) or call.folder
        project = project_at(started_in, places, event.working_in if event else "")
        notices = self._finish_upgrade(places, project, call.environment)
        response = Response()
        if event is None:
            event = Event(Stop(""), "", "", "", Transcript())
        else:
            try:
                response = self._respond(call, host, event, places, project)
            except Exception as error:
                _log_crash(error, places)
                response = Response(faults=(f"a hook call crashed with {type(error).__name__}",))
        notice = " ".join(filter(None, [*notices, _notice(event, response)]))
        reply = Reply(well_formed(response.output.text), notice, response.output.refuses)
        if reply == Reply():
            return b""
        return host.write(event, reply)

    def _finish_upgrade(
        self, places: Places, project: Project, environment: Mapping[str, str]
    ) -> list[str]:
        """Once for each project in this process's life. Returns what to tell the person."""
        with self._upgrading:
            if (places, project) in self._upgraded:
                return []
            self._upgraded.add((places, project))
            if has_fallen_behind(installed_bundle(places, project)):
                # It takes seconds, and must not use the network from inside a hook.
                subprocess.Popen(
                    [sys.executable, "-I", "-m", "ways_runtime.install.installer"],
                    cwd=project.folder,
                    env={**environment, "HF_HUB_OFFLINE": "1"},
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    start_new_session=True,
                )
            return renew_hooks(places, project, environment)

    def _respond(
        self, call: Call, host: Host, event: Event, places: Places, project: Project
    ) -> Response:
        workspace = self._workspace_for(places, project, call.environment)
        settings = workspace.settings
        self.idle_seconds = settings.idle_seconds
        if isinstance(event.action, Start | Prompt):
            expire(places, settings.retention_days, at_start=isinstance(event.action, Start))
        if not settings.enabled or (event.agent and not settings.subagents):
            return Response()
        store_faults: list[str] = []
        # A corrupt store is set aside on the first attempt, and the second starts a new one.
        for _attempt in range(2):
            try:
                with store.connected(places.store) as database:
                    response = respond(call, host, event, workspace, database, may_refuse=True)
                    return response.after(store_faults)
            except (store.StoreError, store.StoreSetAsideError) as error:
                log_fault(places.fault_log, str(error))
                store_faults.append(str(error))
                if isinstance(error, store.StoreError):
                    break
        with self._stand_in_lock:
            return respond(call, host, event, workspace, self._stand_in).after(store_faults)

    @cached_property
    def _stand_in(self) -> sqlite3.Connection:
        """While the store is unusable, this process's memory keeps ways from repeating."""
        return store.in_memory()


def _log_crash(error: Exception, places: Places) -> None:
    log_fault(places.fault_log, f"a hook call crashed: {error!r}\n{traceback.format_exc()}")


def _notice(event: Event, response: Response) -> str:
    """Only at a start, so that a lasting fault does not interrupt every turn."""
    if not response.faults or not isinstance(event.action, Start):
        return ""
    cause = one_line(response.faults[0].partition("; ")[0], _NOTICE_CHARS)
    return f"ways-runtime is degraded: {cause}. Run `ways status` for more."
