"""One event, from the ways that it brings up to the record of what was shown."""

import sqlite3
import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from ways_runtime.delivery.delivery import Delivery
from ways_runtime.delivery.offer import Recipient
from ways_runtime.delivery.scripts import Scripts
from ways_runtime.hooks.call import Call
from ways_runtime.hooks.handlers import handle
from ways_runtime.hooks.health import degradations
from ways_runtime.hooks.pausing import Pausing
from ways_runtime.hosts.event import Event, Prompt, Start
from ways_runtime.hosts.host import Host
from ways_runtime.problems import Fault
from ways_runtime.scan.workspace import Workspace
from ways_runtime.session import store
from ways_runtime.session.context import note_window
from ways_runtime.session.conversation import Conversation, Output
from ways_runtime.session.faults import log_fault

_NOTHING = Output("")
# A project may have thousands of broken files, which `ways status` lists.
_MOST_FAULTS = 20


@dataclass(frozen=True)
class Response:
    output: Output = _NOTHING
    faults: tuple[str, ...] = ()

    def after(self, earlier_faults: Sequence[str]) -> "Response":
        return Response(self.output, (*earlier_faults, *self.faults))


def respond(
    call: Call,
    host: Host,
    event: Event,
    workspace: Workspace,
    database: sqlite3.Connection,
    *,
    rehearsal: bool = False,
    may_refuse: bool = False,
) -> Response:
    """A tool call may be refused only where that is recorded for good, so that it then passes."""
    conversation = Conversation(
        database, call.host, event.session, event.agent, workspace.project.identity
    )
    earlier = conversation.output_of(call.id)
    if earlier is not None:
        return Response(earlier)
    note_window(conversation, event)
    recipient = Recipient(
        workspace, conversation, event, host, call.environment, call.deadline, rehearsal
    )
    scripts = Scripts(recipient)
    pausing = Pausing(recipient)
    due = pausing.due() if may_refuse else []
    if due:
        refusal = pausing.refusal(due, scripts)
        output = conversation.commit(call.id, lambda: refusal)
        if conversation.write_failure:
            return respond(call, host, event, workspace, database)
        return Response(output)
    found = pausing.without_repeats(handle(event.action, recipient, scripts))

    faults = list(found.faults)
    if isinstance(event.action, Start | Prompt):
        faults += map(Fault, islice(degradations(workspace), _MOST_FAULTS))
    for fault in faults:
        conversation.log_error(fault.message, fault.way)
    delivery = Delivery(recipient, found, scripts)
    if time.time() > call.deadline:
        raise TimeoutError("the client had stopped waiting, so nothing was claimed")
    output = conversation.commit(call.id, delivery.claim)

    messages, places = [fault.message for fault in faults], workspace.places
    if conversation.write_failure:
        messages.append(str(store.StoreError(places.store, conversation.write_failure)))
        log_fault(places.fault_log, messages[-1])
    return Response(output, tuple(messages))
