"""Claude Code's payloads, as neutral events."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress

from ways_runtime import values
from ways_runtime.hosts import event
from ways_runtime.hosts.claude.transcript import (
    ClaudeTranscript,
    blocks_of,
    has_long_window,
    inherited_guidance,
    is_compaction,
    is_human_turn,
    message_text,
)
from ways_runtime.hosts.payload import Payload
from ways_runtime.hosts.protocol import history_at_start
from ways_runtime.problems import InvalidError
from ways_runtime.text.said import own_words

SHELL_TOOLS = ("Bash", "PowerShell")
FILE_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
TASK_TOOLS = ("Agent", "Task")
SKILL_TOOL = "Skill"
_MACHINE_SOURCES = ("system", "loop_wakeup", "schedule_wakeup", "poll_event")
_DEFAULT_AGENT_TYPE = "general-purpose"


def read_event(payload: Payload, environment: Mapping[str, str]) -> event.Event | None:
    name = payload.text("hook_event_name")
    if name not in ACTIONS:
        return None
    agent = payload.text("agent_id")
    transcript = ClaudeTranscript(payload.text("transcript_path"))
    if agent:
        transcript = transcript.of_subagent(agent)
    model = payload.text("model") or payload.part("model").text("id")
    return event.Event(
        action=ACTIONS[name](payload),
        name=name,
        session=payload.text("session_id"),
        folder=environment.get("CLAUDE_PROJECT_DIR") or payload.text("cwd"),
        transcript=transcript,
        working_in=payload.text("cwd"),
        agent=agent,
        call=payload.text("tool_use_id") if name == "PreToolUse" else "",
        tool=payload.text("tool_name"),
        long_window=has_long_window(model) if model else None,
        reported_window=payload.part("context_window").window("context_window_size"),
        chosen_window=_chosen_window(environment),
    )


def saved_actions(row: Payload) -> Iterator[event.Action]:
    if row.fields.get("isSidechain"):
        return
    if is_compaction(row):
        yield event.Start("compacted")
    if is_human_turn(row) and row.part("message").fields:
        yield event.Stop("")
        yield event.Prompt(own_words(message_text(row.part("message"))))
    for block in blocks_of(row, "tool_use"):
        call = {"tool_name": block.text("name"), "tool_input": block.part("input").fields}
        yield _tool_call(Payload(call))
    for _ in blocks_of(row, "tool_result"):
        yield event.Result("", b"")


def _chosen_window(environment: Mapping[str, str]) -> int | None:
    with suppress(InvalidError):
        return values.count(environment.get("CLAUDE_CONTEXT_WINDOW", ""))
    return None


def _start(payload: Payload) -> event.Start:
    if payload.text("source") == "fork":
        transcript = ClaudeTranscript(payload.text("transcript_path"))
        return event.Start("new", inherited_guidance(transcript, payload.count("context_tokens")))
    return event.Start(history_at_start(payload))


def _prompt(payload: Payload) -> event.Prompt:
    if payload.text("source") in _MACHINE_SOURCES:
        return event.Prompt("")
    return event.Prompt(own_words(payload.text("prompt")))


def _tool_call(payload: Payload) -> event.ToolCall:
    tool = payload.text("tool_name")
    given = payload.part("tool_input")
    path = given.text("file_path") or given.text("notebook_path")
    if tool in SHELL_TOOLS and given.text("command"):
        return event.Command(given.text("command"), given.text("description"), payload.text("cwd"))
    if tool in FILE_TOOLS and path:
        return event.Edit((event.Change(path, _written(given)),))
    if tool == "Read" and path:
        return event.Read.of(path, given.count("offset"), given.count("limit"))
    if tool in TASK_TOOLS:
        return event.Task(
            text=given.text("prompt"),
            scope="teammate" if given.text("team_name") else "subagent",
            agent_type=_normalised(given.text("subagent_type") or _DEFAULT_AGENT_TYPE),
            prompt_id=payload.text("prompt_id"),
            key=given.text("prompt"),
        )
    return event.OtherTool(tool, given.fields)


def _written(given: Payload) -> str:
    edits = [given, *given.parts("edits")]
    texts = (edit.text(key) for edit in edits for key in ("content", "new_string", "new_source"))
    return "\n".join(filter(None, texts))


def _normalised(agent_type: str) -> str:
    """The model may write `General Purpose` for `general-purpose`."""
    return "".join(filter(str.isalnum, agent_type.casefold()))


def _after_tool(payload: Payload) -> event.Result:
    tool = payload.text("tool_name")
    if tool not in TASK_TOOLS:
        return event.Result(tool, payload.raw)
    task = payload.part("tool_input").text("prompt")
    subagent = payload.part("tool_response").text("agentId")
    if not subagent and payload.text("hook_event_name") == "PostToolUse":
        return event.Result(tool, payload.raw)
    return event.Result(tool, payload.raw, task_key=task, subagent=subagent)


def _subagent_start(payload: Payload) -> event.SubagentStart:
    return event.SubagentStart(_normalised(payload.text("agent_type")), payload.text("prompt_id"))


def _stop(payload: Payload) -> event.Stop:
    return event.Stop(payload.text("last_assistant_message"))


ACTIONS: dict[str, Callable[[Payload], event.Action]] = {
    "SessionStart": _start,
    "UserPromptSubmit": _prompt,
    "PreToolUse": _tool_call,
    "PostToolUse": _after_tool,
    "PostToolUseFailure": _after_tool,
    "SubagentStart": _subagent_start,
    "Stop": _stop,
}
