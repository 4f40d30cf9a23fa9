"""Claude Code's payloads, as neutral events."""

from collections.abc import Callable, Mapping
from contextlib import suppress

from ways_runtime import values
from ways_runtime.hosts import event
from ways_runtime.hosts.claude.transcript import ClaudeTranscript, has_long_window
from ways_runtime.hosts.payload import Payload
from ways_runtime.problems import InvalidError
from ways_runtime.text.said import own_words

SHELL_TOOLS = ("Bash", "PowerShell")
FILE_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
TASK_TOOLS = ("Agent", "Task")
_MACHINE_SOURCES = ("system", "loop_wakeup", "schedule_wakeup", "poll_event")
_DEFAULT_AGENT_TYPE = "general-purpose"
_STARTS = {
    "resume": event.Start("resumed"),
    "clear": event.Start("cleared"),
    "compact": event.Start("compacted"),
}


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
        agent=agent,
        long_window=has_long_window(model) if model else None,
        reported_window=payload.part("context_window").window("context_window_size"),
        chosen_window=_chosen_window(environment),
    )


def _chosen_window(environment: Mapping[str, str]) -> int | None:
    with suppress(InvalidError):
        return values.count(environment.get("CLAUDE_CONTEXT_WINDOW", ""))
    return None


def _start(payload: Payload) -> event.Start:
    return _STARTS.get(payload.text("source"), event.Start())


def _prompt(payload: Payload) -> event.Prompt:
    if payload.text("source") in _MACHINE_SOURCES:
        return event.Prompt("")
    return event.Prompt(own_words(payload.text("prompt")))


def tool_action(payload: Payload) -> event.Action:
    tool = payload.text("tool_name")
    given = payload.part("tool_input")
    path = given.text("file_path") or given.text("notebook_path")
    if tool in SHELL_TOOLS and given.text("command"):
        return event.Command(given.text("command"), given.text("description"))
    if tool in FILE_TOOLS and path:
        return event.Edit(path)
    if tool in TASK_TOOLS:
        return event.Task(
            text=given.text("prompt"),
            scope="teammate" if given.text("team_name") else "subagent",
            agent_type=given.text("subagent_type") or _DEFAULT_AGENT_TYPE,
            prompt_id=payload.text("prompt_id"),
        )
    return event.OtherTool(tool)


def _after_tool(payload: Payload) -> event.Result:
    return event.Result(payload.text("tool_name"), payload.raw)


def _after_failure(payload: Payload) -> event.Result:
    tool = payload.text("tool_name")
    if tool in TASK_TOOLS:
        return event.Result(tool, payload.raw, payload.part("tool_input").text("prompt"))
    return event.Result(tool, payload.raw)


def _subagent_start(payload: Payload) -> event.SubagentStart:
    return event.SubagentStart(payload.text("agent_type"), payload.text("prompt_id"))


def _stop(payload: Payload) -> event.Stop:
    return event.Stop(payload.text("last_assistant_message"))


ACTIONS: dict[str, Callable[[Payload], event.Action]] = {
    "SessionStart": _start,
    "UserPromptSubmit": _prompt,
    "PreToolUse": tool_action,
    "PostToolUse": _after_tool,
    "PostToolUseFailure": _after_failure,
    "SubagentStart": _subagent_start,
    "Stop": _stop,
}
