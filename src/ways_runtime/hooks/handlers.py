"""What each of Claude Code's events sets going."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from ways_runtime.delivery.gate import configured_judge
from ways_runtime.delivery.offer import Recipient
from ways_runtime.hooks.lanes import Lanes
from ways_runtime.hooks.payload import Payload
from ways_runtime.session import holds, messages
from ways_runtime.session.context import note_compaction
from ways_runtime.session.conversation import MAIN_AGENT
from ways_runtime.session.transcript import is_machine_made
from ways_runtime.text.mask import clip

SHELL_TOOLS = ("Bash", "PowerShell")
FILE_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
TASK_TOOLS = ("Agent", "Task")
_MACHINE_SOURCES = ("system", "loop_wakeup", "schedule_wakeup", "poll_event")
_DEFAULT_AGENT_TYPE = "general-purpose"


@dataclass
class Occasion:
    payload: Payload
    raw: bytes
    recipient: Recipient

    @cached_property
    def lanes(self) -> Lanes:
        """Made on first use, after any reset, and never for an event that shows nothing."""
        return Lanes(self.recipient)

    @property
    def used_lanes(self) -> Lanes | None:
        return vars(self).get("lanes")


def session_start(occasion: Occasion) -> None:
    recipient, source = occasion.recipient, occasion.payload.text("source")
    conversation, workspace = recipient.conversation, recipient.workspace
    conversation.drop_old(workspace.settings.retention_days, sessions_too=True)
    if source != "resume":
        conversation.forget_shown()
    if source in ("clear", "compact"):
        note_compaction(conversation, recipient.transcript)
    if source not in ("resume", "compact"):
        conversation.remember(response="")
    if conversation.state.transcript_offset is None and source != "compact":
        conversation.remember(transcript_offset=recipient.transcript.size)
    occasion.lanes.core()
    occasion.lanes.state()
    workspace.scanner.warm_up(occasion.lanes.situation)
    if judge := configured_judge(workspace):
        judge.preload()


def user_prompt(occasion: Occasion) -> None:
    prompt, recipient = occasion.payload.text("prompt"), occasion.recipient
    conversation = recipient.conversation
    machine_made = occasion.payload.text("source") in _MACHINE_SOURCES or is_machine_made(prompt)
    if machine_made or not prompt or prompt.isspace():
        return
    response = conversation.state.response
    conversation.advance("turn")
    # If this turn is interrupted there will be no Stop, and an older response would mislead.
    conversation.remember(response="")
    conversation.drop_old(recipient.workspace.settings.retention_days, sessions_too=False)
    occasion.lanes.state()
    if messages.is_new_prompt(conversation, prompt):
        occasion.lanes.prompt(prompt, response)


def before_tool(occasion: Occasion) -> None:
    payload, recipient = occasion.payload, occasion.recipient
    tool, given = payload.text("tool_name"), payload.part("tool_input")
    if tool in SHELL_TOOLS and (command := given.text("command")):
        occasion.lanes.bash(command, given.text("description"))
    elif tool in FILE_TOOLS and (path := given.text("file_path") or given.text("notebook_path")):
        occasion.lanes.file(path)
    elif tool in TASK_TOOLS and recipient.workspace.settings.subagents:
        scope = "teammate" if given.text("team_name") else "subagent"
        task, agent_type = given.text("prompt"), given.text("subagent_type") or _DEFAULT_AGENT_TYPE
        hold = occasion.lanes.task(task, scope)
        holds.place_hold(recipient.conversation, task, agent_type, payload.text("prompt_id"), hold)


def after_tool(occasion: Occasion) -> None:
    recipient = occasion.recipient
    occasion.lanes.post_tool(occasion.payload.text("tool_name"), occasion.raw)
    if recipient.conversation.agent == MAIN_AGENT:
        for message in messages.take_queued(recipient.conversation, recipient.transcript):
            occasion.lanes.queued(message)


def after_failure(occasion: Occasion) -> None:
    payload = occasion.payload
    if payload.text("tool_name") in TASK_TOOLS:
        holds.drop_hold(occasion.recipient.conversation, payload.part("tool_input").text("prompt"))
    after_tool(occasion)


def subagent_start(occasion: Occasion) -> None:
    payload, conversation = occasion.payload, occasion.recipient.conversation
    # With no id, whatever was shown would be marked against the main agent.
    if conversation.agent != MAIN_AGENT and (
        hold := holds.take_hold(conversation, payload.text("agent_type"), payload.text("prompt_id"))
    ):
        occasion.lanes.handover(hold)


def stop(occasion: Occasion) -> None:
    """Shows nothing: context given here would force another turn."""
    recipient = occasion.recipient
    said = occasion.payload.text("last_assistant_message")
    recipient.conversation.remember(
        response=clip(said or recipient.transcript.prose_since_human_turn())
    )


HANDLERS: dict[str, Callable[[Occasion], None]] = {
    "SessionStart": session_start,
    "UserPromptSubmit": user_prompt,
    "PreToolUse": before_tool,
    "PostToolUse": after_tool,
    "PostToolUseFailure": after_failure,
    "SubagentStart": subagent_start,
    "Stop": stop,
}
