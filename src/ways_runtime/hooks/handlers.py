"""What each kind of event sets going."""

from ways_runtime.delivery.offer import Findings, Recipient
from ways_runtime.delivery.relevance import configured_judge
from ways_runtime.delivery.scripts import Scripts
from ways_runtime.hooks.finder import Finder
from ways_runtime.hosts import event
from ways_runtime.session import holds, messages
from ways_runtime.session.context import note_compaction
from ways_runtime.session.conversation import MAIN_AGENT
from ways_runtime.text.mask import clip


def handle(action: event.Action, recipient: Recipient, scripts: Scripts) -> Findings:
    match action:
        case event.Start():
            return _start(action, recipient)
        case event.Prompt() if action.text.strip():
            return _prompt(action, recipient)
        case event.Command():
            return Finder(recipient).for_command(action.line, action.description)
        case event.Edit():
            return Finder(recipient).for_file(action.path)
        case event.Task() if recipient.workspace.settings.subagents:
            return _task(action, recipient)
        case event.SubagentStart():
            return _subagent_start(action, recipient)
        case event.Result():
            return _result(action, recipient, scripts)
        case event.Stop():
            # Nothing is shown, since guidance given here would force another turn.
            said = action.response or recipient.transcript.prose_since_human_turn()
            recipient.conversation.remember(response=clip(said))
    return Findings()


def _start(start: event.Start, recipient: Recipient) -> Findings:
    conversation, workspace = recipient.conversation, recipient.workspace
    conversation.drop_old(workspace.settings.retention_days, sessions_too=True)
    if start.history != "resumed":
        conversation.forget_shown()
    if start.history in ("cleared", "compacted"):
        note_compaction(conversation, recipient.transcript)
    if start.history in ("new", "cleared"):
        conversation.remember(response="")
    if conversation.state.transcript_offset is None and start.history != "compacted":
        conversation.remember(transcript_offset=recipient.transcript.size)
    finder = Finder(recipient)
    found = finder.core() + finder.for_state() + finder.warm_up()
    judge = configured_judge(workspace)
    if judge and not recipient.rehearsal:
        judge.preload()
    return found


def _prompt(prompt: event.Prompt, recipient: Recipient) -> Findings:
    conversation = recipient.conversation
    response = conversation.state.response
    conversation.advance("turn")
    # If this turn is interrupted there will be no Stop, and an older response would mislead.
    conversation.remember(response="")
    conversation.drop_old(recipient.workspace.settings.retention_days, sessions_too=False)
    finder = Finder(recipient)
    found = finder.for_state()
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
    holds.place_hold(recipient.conversation, task.text, task.agent_type, task.prompt_id, hold)
    return Findings(faults=found.faults)


def _subagent_start(start: event.SubagentStart, recipient: Recipient) -> Findings:
    conversation = recipient.conversation
    # With no id of its own, whatever it was shown would be marked against the main agent.
    if conversation.agent == MAIN_AGENT:
        return Findings()
    hold = holds.take_hold(conversation, start.agent_type, start.prompt_id)
    if hold is None:
        return Findings()
    if hold.scope != "teammate":
        return Finder(recipient).held(hold)
    conversation.remember(scope=hold.scope)
    finder = Finder(recipient)
    return finder.for_state() + finder.held(hold)


def _result(result: event.Result, recipient: Recipient, scripts: Scripts) -> Findings:
    conversation = recipient.conversation
    if result.failed_task is not None:
        holds.drop_hold(conversation, result.failed_task)
    finder = Finder(recipient)
    found = finder.for_result(result.tool, result.payload, scripts)
    if conversation.agent == MAIN_AGENT:
        for message in messages.take_queued(conversation, recipient.transcript):
            found += finder.for_queued(message)
    return found
