"""What our plugin sends, as neutral events."""

from collections.abc import Callable
from dataclasses import dataclass

from ways_runtime.hosts import event
from ways_runtime.hosts.shared.patch import absolute, patch_edit
from ways_runtime.hosts.shared.payload import Payload
from ways_runtime.hosts.shared.protocol import history_at_start
from ways_runtime.hosts.transcript import Transcript, Usage
from ways_runtime.text.said import own_words


@dataclass(frozen=True)
class _Reported(Transcript):
    """The plugin follows the conversation, and sends what we need of it with each event."""

    payload: Payload

    def usage(self) -> Usage | None:
        if not self.payload.count("tokens"):
            return None
        return Usage(self.payload.count("tokens"))

    def prose_since_human_turn(self) -> str:
        return self.payload.text("prose").strip()


def read_event(payload: Payload) -> event.Event | None:
    name = payload.text("hook_event_name")
    if name not in _ACTIONS:
        return None
    return event.Event(
        action=_ACTIONS[name](payload),
        name=name,
        session=payload.text("session_id"),
        folder=payload.text("cwd"),
        transcript=_Reported(payload),
        agent=payload.text("agent_id"),
        tool=payload.text("tool_name"),
        reported_window=payload.window("window"),
    )


def _prompt(payload: Payload) -> event.Prompt:
    text = payload.text("prompt")
    # `opencode run` puts quotes round a prompt that has spaces.
    if len(text) > 1 and text[0] == text[-1] == '"':
        text = text[1:-1].replace('\\"', '"')
    return event.Prompt(own_words(text), stands_for_start=True)


def _after_tool(payload: Payload) -> event.Result:
    return event.Result(payload.text("tool_name"), payload.raw, _tool_call(payload))


def _tool_call(payload: Payload) -> event.ToolCall:
    tool, given, folder = payload.text("tool_name"), payload.part("tool_input"), payload.text("cwd")
    if tool == "bash" and given.text("command"):
        return event.Command(given.text("command"), given.text("description"), folder)
    if tool in ("write", "edit", "multiedit") and given.text("filePath"):
        written = given.text("content") or given.text("newString")
        return event.Edit((event.Change(absolute(given.text("filePath"), folder), written),))
    if tool == "apply_patch":
        return patch_edit(given.text("patchText"), folder)
    return event.OtherTool(tool, given.fields)


_ACTIONS: dict[str, Callable[[Payload], event.Action]] = {
    "SessionStart": lambda payload: event.Start(history_at_start(payload), can_inject=False),
    "UserPromptSubmit": _prompt,
    "PreToolUse": lambda payload: event.Proposal(_tool_call(payload)),
    "PostToolUse": _after_tool,
    "SubagentStart": lambda payload: event.SubagentStart("", "", task=payload.text("prompt")),
    "Stop": lambda _: event.Stop(""),
}
