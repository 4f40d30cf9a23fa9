"""From a call to its reply. This is the hook's error boundary: no fault gets past it."""

import os
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ways_runtime import registry
from ways_runtime.bundle.starter import has_fallen_behind
from ways_runtime.delivery.call import Call
from ways_runtime.delivery.respond import Response, respond
from ways_runtime.hooks.client import END
from ways_runtime.hooks.keeper import for_one_call
from ways_runtime.hosts.command import renew_hooks
from ways_runtime.hosts.event import Event, Start, Stop
from ways_runtime.hosts.host import Host, Reply, Site, host_named
from ways_runtime.hosts.transcript import Transcript
from ways_runtime.limits import PAYLOAD_BYTES
from ways_runtime.places import Places
from ways_runtime.problems import WaysError
from ways_runtime.project import Project, project_at
from ways_runtime.settings import Settings
from ways_runtime.store import arrivals, connections
from ways_runtime.store.conversation import Conversation
from ways_runtime.store.faults import log_fault
from ways_runtime.text.safe import one_line, well_formed
from ways_runtime.workspace import Workspace, installed_bundle

_NOTICE_CHARS = 300

WorkspaceSource = Callable[[Places, Project, Mapping[str, str]], Workspace]


class Answerer:
    def __init__(self, workspace_for: WorkspaceSource = for_one_call) -> None:
        self.idle_seconds = Settings.idle_seconds
        self._workspace_for = workspace_for
        self._upgraded: set[tuple[Places, Project]] = set()
        self._upgrading = threading.Lock()

    def answer(self, call: Call) -> bytes:
        """The reply to print, as one line, which may be empty."""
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
        call = _from_its_caller(call)
        event = host_named(call.host).read(call.payload, call.environment)
        if event:
            with (
                suppress(WaysError),
                connections.connected(Places.of(call.environment).store) as database,
            ):
                conversation = Conversation(database, call.host, event, Path())
                arrivals.take_back(conversation, call.id)

    def _reply(self, call: Call, places: Places) -> bytes:
        installed_for, call = call.host, _from_its_caller(call)
        host = host_named(call.host)
        event = host.read(call.payload, call.environment)
        started_in = (event and event.folder) or call.folder
        project = project_at(started_in, places, event.working_in if event else "")
        if call.host != installed_for and _has_own_hooks(host, places, project, call.environment):
            return b""
        notices = self._finish_upgrade(places, project, call.environment)
        response = Response()
        if event is None:
            event = Event(Stop(""), "", "", "", Transcript())
        else:
            try:
                response = self._respond(call, event, places, project)
            except Exception as error:
                _log_crash(error, places)
                response = Response(faults=(f"a hook call crashed with {type(error).__name__}",))
        notice = " ".join(
            filter(None, [*notices, _notice(event, response), response.output.notice])
        )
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

    def _respond(self, call: Call, event: Event, places: Places, project: Project) -> Response:
        workspace = self._workspace_for(places, project, call.environment)
        self.idle_seconds = workspace.settings.idle_seconds
        return respond(call, event, workspace)


def _from_its_caller(call: Call) -> Call:
    """Some hosts also run the hooks that were installed for the default one."""
    if call.host == registry.DEFAULT_HOST:
        for name in registry.HOSTS:
            if host_named(name).is_caller(call.payload, call.environment):
                return replace(call, host=name)
    return call


def _has_own_hooks(
    host: Host, places: Places, project: Project, environment: Mapping[str, str]
) -> bool:
    """If so, they get the same event, and answering twice would count each turn twice."""
    with suppress(WaysError):
        sites = (Site(places, environment, folder) for folder in (None, project.folder))
        return any(host.hooks(site).command for site in sites)
    return False


def _log_crash(error: Exception, places: Places) -> None:
    log_fault(places.fault_log, f"a hook call crashed: {error!r}\n{traceback.format_exc()}")


def _notice(event: Event, response: Response) -> str:
    """What to tell the person of a fault. Only at a start, so as not to interrupt every turn."""
    if not response.faults or not isinstance(event.action, Start):
        return ""
    cause = one_line(response.faults[0].partition("; ")[0], _NOTICE_CHARS)
    return f"ways-runtime is degraded: {cause}. Run `ways status` for more."


if __name__ == "__main__":
    # Answer one call and exit: the client's way round a resident that is off, gone or stuck.
    only_call = Call.decode(sys.stdin.buffer.read())
    signal.setitimer(signal.ITIMER_REAL, max(only_call.deadline - time.time(), 0.01))
    sys.stdout.buffer.write(Answerer().answer(only_call))
    sys.stdout.flush()
    # Unloading the encoders in good order would only keep the user waiting.
    os._exit(0)
