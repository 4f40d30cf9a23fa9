"""Gemini CLI's payloads, as neutral events."""

from collections.abc import Callable, Iterator, Mapping

from ways_runtime.hosts import event
from ways_runtime.hosts.gemini.transcript import GeminiTranscript, human_words, removed_ids
from ways_runtime.hosts.shared.patch import absolute
from ways_runtime.hosts.shared.payload import Payload
from ways_runtime.hosts.shared.protocol import history_at_start
from ways_runtime.text.said import own_words


def read_event(payload: Payload, environment: Mapping[str, str]) -> event.Event | None:
    name = payload.text("hook_event_name")
    if name not in ACTIONS:
        return None
    return event.Event(
        action=ACTIONS[name](payload),
        name=name,
        session=payload.text("session_id"),
        folder=payload.text("cwd") or environment.get("GEMINI_PROJECT_DIR", ""),
        transcript=GeminiTranscript(payload.text("transcript_path")),
        tool=payload.text("tool_name"),
    )


class SavedActions:
    """For one transcript, in which a reply is written again each time that it changes."""

    def __init__(self) -> None:
        self._calls_seen: set[str] = set()

    def __call__(self, row: Payload) -> Iterator[event.Action]:
        if removed_ids(row):
            yield event.Start("compacted")
        if human_words(row):
            yield event.Stop("")
            yield event.Prompt(human_words(row))
        for call in row.parts("toolCalls"):
            if call.text("id") not in self._calls_seen:
                self._calls_seen.add(call.text("id"))
                yield _tool_call(call.text("name"), call.part("args"), "")


def _start(payload: Payload) -> event.Start:
    """Start text goes in front of the prompt, and a resume drops that message, prompt and all."""
    return event.Start(history_at_start(payload), can_inject=False)


def _prompt(payload: Payload) -> event.Prompt:
    return event.Prompt(own_words(payload.text("prompt")), stands_for_start=True)


def _before_tool(payload: Payload) -> event.Proposal:
    given = payload.part("tool_input")
    return event.Proposal(_tool_call(payload.text("tool_name"), given, payload.text("cwd")))


def _after_tool(payload: Payload) -> event.Result:
    """Text that is given before a tool is thrown away, so the call is matched now."""
    tool = payload.text("tool_name")
    call = _tool_call(tool, payload.part("tool_input"), payload.text("cwd"))
    return event.Result(tool, payload.raw, call)


def _tool_call(tool: str, given: Payload, folder: str) -> event.ToolCall:
    if tool == "run_shell_command" and given.text("command"):
        return event.Command(given.text("command"), given.text("description"), folder)
    if tool in ("write_file", "replace") and given.text("file_path"):
        written = given.text("content") or given.text("new_string")
        return event.Edit((event.Change(absolute(given.text("file_path"), folder), written),))
    return event.OtherTool(tool, given.fields)


ACTIONS: dict[str, Callable[[Payload], event.Action]] = {
    "SessionStart": _start,
    "BeforeAgent": _prompt,
    "BeforeTool": _before_tool,
    "AfterTool": _after_tool,
    "AfterAgent": lambda payload: event.Stop(payload.text("prompt_response")),
}
