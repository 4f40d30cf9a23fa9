"""From a call to its reply. This is the hook's error boundary: no fault gets past it."""

import sqlite3
import threading
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from ways_runtime.hooks.call import Call
from ways_runtime.hooks.client import END
from ways_runtime.hooks.respond import Response, respond
from ways_runtime.hooks.workspaces import for_one_call
from ways_runtime.hosts.event import Event, Start
from ways_runtime.hosts.host import Host, Reply, host_named
from ways_runtime.limits import PAYLOAD_BYTES
from ways_runtime.places import Places, project_at
from ways_runtime.problems import WaysError
from ways_runtime.scan.workspace import Workspace
from ways_runtime.session import arrivals, store
from ways_runtime.session.conversation import Conversation
from ways_runtime.session.faults import log_fault
from ways_runtime.settings import Settings
from ways_runtime.text.safe import one_line, well_formed

_NOTICE_CHARS = 300

WorkspaceSource = Callable[[Places, Path, Mapping[str, str]], Workspace]


class Answerer:
    def __init__(self, workspace_for: WorkspaceSource = for_one_call) -> None:
        self.idle_seconds = Settings.idle_seconds
        self._workspace_for = workspace_for
        self._stand_in_lock = threading.Lock()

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
        if event is None:
            return b""
        try:
            response = self._respond(call, host, event, places)
        except Exception as error:
            _log_crash(error, places)
            response = Response(faults=(f"a hook call crashed with {type(error).__name__}",))
        reply = Reply(
            well_formed(response.output.text), _notice(event, response), response.output.refuses
        )
        if reply == Reply():
            return b""
        return host.write(event, reply)

    def _respond(self, call: Call, host: Host, event: Event, places: Places) -> Response:
        project = project_at(event.folder or call.folder, places)
        workspace = self._workspace_for(places, project, call.environment)
        settings = workspace.settings
        self.idle_seconds = settings.idle_seconds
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
