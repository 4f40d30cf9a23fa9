"""One event, from the ways that it brings up to the record of what was shown."""

import sqlite3
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice

from ways_runtime.delivery.call import Call
from ways_runtime.delivery.choosing import Chooser
from ways_runtime.delivery.client_view import ClientView
from ways_runtime.delivery.deliver import Delivery
from ways_runtime.delivery.finder import Finder
from ways_runtime.delivery.notices import language_notice
from ways_runtime.delivery.pausing import Pausing
from ways_runtime.delivery.relevance import RelevanceScreen, configured_judge
from ways_runtime.delivery.scripts import Scripts
from ways_runtime.hosts.event import Event, Prompt, Start
from ways_runtime.hosts.host import host_named
from ways_runtime.problems import Fault
from ways_runtime.store import connections
from ways_runtime.store.conversation import Conversation, Output
from ways_runtime.store.erasure import expire
from ways_runtime.store.faults import log_fault
from ways_runtime.workspace import Workspace

_NOTHING = Output("")
# A project may have thousands of broken files, which `ways status` lists.
_MOST_FAULTS = 20


@dataclass(frozen=True)
class Response:
    output: Output = _NOTHING
    faults: tuple[str, ...] = ()
    write_failure: sqlite3.Error | None = None


def respond(call: Call, event: Event, workspace: Workspace) -> Response:
    """Answer an event with the user's store, or without it if that cannot be used."""
    settings, places = workspace.settings, workspace.places
    response, store_faults = None, []
    if isinstance(event.action, Start | Prompt):
        try:
            expire(places, settings.retention_days, at_start=isinstance(event.action, Start))
        except connections.StoreSetAsideError as error:
            log_fault(places.fault_log, str(error))
            store_faults.append(str(error))
    if not settings.enabled or (event.agent and not settings.subagents):
        return Response()
    # A corrupt store is set aside on the first attempt, and the second starts a new one.
    for _attempt in range(2):
        try:
            with connections.connected(places.store) as database:
                response = respond_with(database, call, event, workspace, may_refuse=True)
            if response.write_failure:
                raise connections.StoreError(places.store, response.write_failure)
            break
        except (connections.StoreError, connections.StoreSetAsideError) as error:
            log_fault(places.fault_log, str(error))
            store_faults.append(str(error))
            if isinstance(error, connections.StoreError):
                break
    if response is None:
        with connections.stand_in() as database:
            response = respond_with(database, call, event, workspace)
    return replace(response, faults=(*store_faults, *response.faults))


def respond_with(
    database: sqlite3.Connection,
    call: Call,
    event: Event,
    workspace: Workspace,
    *,
    may_refuse: bool = False,
) -> Response:
    """Pause the tool call, or else find ways and deliver them. One transaction records it all."""
    host, project, settings = host_named(call.host), workspace.project, workspace.settings
    conversation = Conversation(
        database, call.host, event, project.identity, settings.context_window
    )
    earlier = conversation.output_of(call.id)
    if earlier is not None:
        return Response(earlier)
    conversation.note_window()
    scripts = Scripts(workspace, conversation, call)

    pausing = Pausing(workspace, conversation, event)
    due = pausing.due() if may_refuse and host.can_refuse else []
    if due:
        refusal = pausing.refusal(due, scripts, host.limit)
        output = conversation.commit(call.id, lambda: refusal)
        # A call is refused only if that is recorded, since its second try must pass.
        if conversation.write_failure:
            return respond_with(database, call, event, workspace)
        return Response(output)

    started_in = event.folder or call.folder
    view = ClientView.of(workspace, host, host.instructions_for(event), started_in)
    finder = Finder(workspace, conversation, view, scripts, Chooser(workspace, conversation, call))
    found = pausing.without_repeats(finder.find(event, is_rehearsal=call.is_rehearsal))
    faults = list(found.faults)
    if isinstance(event.action, Start | Prompt):
        faults += map(Fault, islice(degradations(workspace, call.environment), _MOST_FAULTS))
    for fault in faults:
        conversation.log_error(fault.message, fault.way)

    screen = RelevanceScreen(workspace, conversation, call)
    if isinstance(event.action, Start):
        screen.preload()
    delivery = Delivery(conversation, view, workspace, event.call)
    delivery.prepare(found, screen, scripts)
    if time.time() > call.deadline:
        raise TimeoutError("the client had stopped waiting, so nothing was claimed")
    output = conversation.commit(call.id, delivery.claim)
    if isinstance(event.action, Prompt) and not call.is_rehearsal:
        notices = (output.notice, language_notice(event.action.text, workspace))
        output = output._replace(notice="\n".join(filter(None, notices)))
    return Response(output, tuple(fault.message for fault in faults), conversation.write_failure)


def degradations(workspace: Workspace, environment: Mapping[str, str]) -> Iterator[str]:
    """Why the hook is doing less than it could: each as its cause, a semicolon, and its remedy."""
    yield from workspace.shortfalls()
    judge = configured_judge(workspace, environment)
    if judge and (obstacle := judge.obstacle()):
        yield obstacle
