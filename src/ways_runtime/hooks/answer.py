"""From a call to its reply. This is the hook's error boundary: no fault gets past it."""

import json
import sqlite3
import threading
import time
import traceback
from functools import cached_property

from ways_runtime.delivery.offer import Recipient
from ways_runtime.hooks.call import Call
from ways_runtime.hooks.client import END
from ways_runtime.hooks.handlers import HANDLERS, Occasion
from ways_runtime.hooks.health import degradations
from ways_runtime.hooks.payload import Payload
from ways_runtime.hooks.workspaces import Workspaces
from ways_runtime.limits import PAYLOAD_BYTES
from ways_runtime.places import Places, current_project
from ways_runtime.scan.workspace import Workspace
from ways_runtime.session import store
from ways_runtime.session.context import note_model
from ways_runtime.session.conversation import Conversation
from ways_runtime.session.faults import log_fault
from ways_runtime.session.transcript import Transcript
from ways_runtime.settings import Settings
from ways_runtime.text.safe import one_line, well_formed

_NOTICE_CHARS = 300


class Answerer:
    def __init__(self) -> None:
        self.idle_seconds = Settings.idle_seconds
        self._workspaces = Workspaces()
        self._stand_in_lock = threading.Lock()

    def answer(self, call: Call) -> bytes:
        """A line of JSON, or an empty one."""
        places = Places.of(call.environment)
        if len(call.payload) > PAYLOAD_BYTES:
            limit = f"{PAYLOAD_BYTES // 2**20} MB"
            log_fault(
                places.fault_log, f"a payload over {limit} was not read, so nothing was shown"
            )
            return END
        payload = Payload.parse(call.payload)
        if payload.event not in HANDLERS:
            return END
        faults: list[str] = []
        try:
            context = self._context(call, payload, places, faults)
        except Exception as error:
            log_fault(places.fault_log, f"a hook call crashed: {error!r}\n{traceback.format_exc()}")
            context, faults = "", [f"a hook call crashed with {type(error).__name__}"]
        return _reply(payload.event, context, faults)

    def _context(self, call: Call, payload: Payload, places: Places, faults: list[str]) -> str:
        project = current_project(call.environment, payload.text("cwd") or call.folder)
        workspace = self._workspaces.current(places, project, call.environment)
        settings = workspace.settings
        self.idle_seconds = settings.idle_seconds
        if not settings.enabled or (payload.text("agent_id") and not settings.subagents):
            return ""
        for _attempt in range(2):
            try:
                with store.connected(places.store) as database:
                    return _converse(call, payload, workspace, database, faults)
            except (store.StoreError, store.StoreSetAsideError) as error:
                log_fault(places.fault_log, str(error))
                faults.append(str(error))
                if isinstance(error, store.StoreError):
                    break
        with self._stand_in_lock:
            return _converse(call, payload, workspace, self._stand_in, faults)

    @cached_property
    def _stand_in(self) -> sqlite3.Connection:
        """While the store is unusable, this process's memory keeps ways from repeating."""
        return store.in_memory()


def _converse(
    call: Call,
    payload: Payload,
    workspace: Workspace,
    database: sqlite3.Connection,
    faults: list[str],
) -> str:
    agent = payload.text("agent_id")
    conversation = Conversation(database, payload.text("session_id"), agent, workspace.project)
    if (earlier := conversation.output_of(call.id)) is not None:
        return earlier
    transcript = Transcript(payload.text("transcript_path"))
    if agent:
        transcript = transcript.of_subagent(agent)
    note_model(conversation, payload.model, payload.window)
    recipient = Recipient(workspace, conversation, transcript, call.environment, call.deadline)
    occasion = Occasion(payload, call.payload, recipient)
    HANDLERS[payload.event](occasion)

    lanes = occasion.used_lanes
    for fault in lanes.situation.faults if lanes else ():
        conversation.log_error(fault.message, fault.way)
        faults.append(fault.message)
    if payload.event in ("SessionStart", "UserPromptSubmit"):
        for message in degradations(workspace):
            conversation.log_error(message)
            faults.append(message)
    if lanes:
        lanes.delivery.prepare()
    if time.time() > call.deadline:
        raise TimeoutError("the client had stopped waiting, so nothing was claimed")
    output = conversation.commit(call.id, lanes.delivery.claim if lanes else str)
    if conversation.write_failure:
        faults.append(str(store.StoreError(workspace.places.store, conversation.write_failure)))
        log_fault(workspace.places.fault_log, faults[-1])
    return output


def _reply(event: str, context: str, faults: list[str]) -> bytes:
    reply: dict[str, object] = {}
    if context:
        output = {"hookEventName": event, "additionalContext": well_formed(context)}
        reply["hookSpecificOutput"] = output
    if faults and event == "SessionStart":
        first = one_line(faults[0].partition("; ")[0], _NOTICE_CHARS)
        reply["systemMessage"] = f"ways-runtime is degraded: {first}. Run `ways status` for more."
    return json.dumps(reply).encode() + END if reply else END
