"""What each kind of event sets going."""

from ways_runtime.delivery.offer import Findings, Recipient
from ways_runtime.delivery.pointer import text_of
from ways_runtime.delivery.relevance import configured_judge
from ways_runtime.delivery.scripts import Scripts
from ways_runtime.hooks.finder import Finder
from ways_runtime.hooks.skills import without_loaded_skills
from ways_runtime.hosts import event
from ways_runtime.session import arrivals, holds, messages
from ways_runtime.session.context import note_compaction
from ways_runtime.session.conversation import MAIN_AGENT, OPENING_CHARS, Marker
from ways_runtime.text.mask import clip
from ways_runtime.text.secrets import mask_secrets


def handle(action: event.Action, recipient: Recipient, scripts: Scripts) -> Findings:
    conversation = recipient.conversation
    if isinstance(action, event.Proposal):
        return Findings()
    prompt = action.text if isinstance(action, event.Prompt) else ""
    misjudged = arrivals.review(
        conversation, recipient.transcript, prompt, rehearsal=recipient.rehearsal
    )
    found = Finder(recipient).for_call() if recipient.event.tool_call else Findings()
    found += _find(action, recipient, scripts)
    # A tool call is the first chance to make up for what an earlier event could not know.
    if isinstance(action, event.ToolCall | event.Result):
        if misjudged:
            found += Finder(recipient).for_queued(misjudged)
        if conversation.state.awaits_task:
            found += _own_task(recipient.transcript.opening_message(), recipient)
    found = found.without(lambda way: way.root.format in recipient.host.loads_itself)
    return without_loaded_skills(found, recipient)


def _find(action: event.Action, recipient: Recipient, scripts: Scripts) -> Findings:
    match action:
        case event.Start():
            return _start(action, recipient)
        case event.Prompt() if action.text.strip():
            return _prompt(action, recipient)
        case event.Task() if recipient.workspace.settings.subagents:
            return _task(action, recipient)
        case event.SubagentStart():
            return _subagent_start(action, recipient)
        case event.Result():
            return _result(action, recipient, scripts)
        case event.Stop():
            # Nothing is shown, since guidance given here would force another turn.
            if recipient.workspace.settings.store_prompts:
                said = action.response or recipient.transcript.prose_since_human_turn()
                recipient.conversation.remember(response=mask_secrets(clip(said)))
            _ = recipient.context  # Some hosts give the position only while they are running.
    return Findings()


def _start(start: event.Start, recipient: Recipient) -> Findings:
    conversation, workspace = recipient.conversation, recipient.workspace
    if start.history != "resumed":
        conversation.start_afresh(_inherited(start, recipient))
    if start.history in ("cleared", "compacted"):
        note_compaction(conversation, recipient.transcript)
    if start.history in ("new", "cleared"):
        conversation.remember(response="")
    if conversation.state.transcript_offset is None and start.history != "compacted":
        conversation.remember(transcript_offset=recipient.transcript.size)
    finder = Finder(recipient)
    found = finder.encoder_faults()
    if start.can_inject:
        found += finder.core() + finder.for_state()
    judge = configured_judge(workspace)
    if judge and not recipient.rehearsal:
        judge.preload()
    return found


def _inherited(start: event.Start, recipient: Recipient) -> dict[str, Marker]:
    history = "\n".join(start.inherited)
    if not history:
        return {}
    ways = recipient.workspace.library.with_core
    openings = {way.id: text_of(way, recipient.host)[:OPENING_CHARS] for way in ways}
    return {
        way: Marker(recipient.context.used, scan=0, fires=1, opening=opening, arrived_offset=0)
        for way, opening in openings.items()
        if opening and opening in history
    }


def _prompt(prompt: event.Prompt, recipient: Recipient) -> Findings:
    conversation = recipient.conversation
    response = conversation.state.response
    if not recipient.workspace.settings.store_prompts:
        response = recipient.transcript.prose_since_human_turn()
    conversation.advance("turn")
    # If this turn is interrupted there will be no Stop, and an older response would mislead.
    conversation.remember(response="")
    finder = Finder(recipient)
    found = finder.for_state()
    if prompt.stands_for_start:
        found = finder.core() + found
    if messages.is_new_prompt(conversation, prompt.text):
        found += finder.for_prompt(prompt.text, response)
    return found


def _task(task: event.Task, recipient: Recipient) -> Findings:
    """Its ways are held for the subagent, which does not exist yet."""
    found = Finder(recipient).for_task(task.text, task.scope)
    fires = {
        offer.way.id: {**offer.evidence, "trigger_channel": offer.channel} for offer in found.offers
    }
    hold = holds.Hold(task.scope, fires)
    holds.place_hold(recipient.conversation, task, recipient.event.call, hold)
    return Findings(faults=found.faults)


def _subagent_start(start: event.SubagentStart, recipient: Recipient) -> Findings:
    conversation = recipient.conversation
    # With no id of its own, whatever it was shown would be marked against the main agent.
    if conversation.agent == MAIN_AGENT:
        return Findings()
    if start.task:
        return _own_task(start.task, recipient)
    hold = holds.take_hold(conversation, start)
    if hold is None:
        return Findings()
    conversation.remember(awaits_task=not hold.is_whole)
    if hold.scope != "teammate":
        return Finder(recipient).held(hold)
    conversation.remember(scope=hold.scope)
    finder = Finder(recipient)
    return finder.for_state() + finder.held(hold)


def _own_task(task: str, recipient: Recipient) -> Findings:
    if not task:
        return Findings()
    conversation = recipient.conversation
    conversation.remember(awaits_task=False)
    scope = "teammate" if conversation.state.scope == "teammate" else "subagent"
    return Finder(recipient).for_task(task, scope)


def _result(result: event.Result, recipient: Recipient, scripts: Scripts) -> Findings:
    conversation = recipient.conversation
    if result.task_key is not None and result.subagent:
        holds.link_hold(conversation, result.task_key, result.subagent)
    elif result.task_key is not None:
        holds.drop_hold(conversation, result.task_key)
    finder = Finder(recipient)
    found = finder.for_result(result.tool, result.payload, scripts)
    if conversation.agent == MAIN_AGENT:
        for message in messages.take_queued(conversation, recipient.transcript):
            found += finder.for_queued(message)
    return found
