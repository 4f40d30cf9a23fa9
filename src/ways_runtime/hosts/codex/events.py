"""Codex's payloads, as neutral events."""

import re
from collections.abc import Callable, Iterator

from ways_runtime.hosts import event
from ways_runtime.hosts.codex.transcript import CodexTranscript, human_words, is_compaction
from ways_runtime.hosts.shared.patch import patch_edit
from ways_runtime.hosts.shared.payload import Payload
from ways_runtime.hosts.shared.protocol import history_at_start
from ways_runtime.text.said import own_words

# The hosted service encrypts a subagent's task, which leaves only its name to go by.
_CIPHERTEXT = re.compile(r"[\w+/=-]{80,}", re.ASCII)


def read_event(payload: Payload) -> event.Event | None:
    name = payload.text("hook_event_name")
    if name not in ACTIONS:
        return None
    return event.Event(
        action=ACTIONS[name](payload),
        name=name,
        session=payload.text("session_id"),
        folder=payload.text("cwd"),
        transcript=CodexTranscript(payload.text("transcript_path")),
        agent=payload.text("agent_id"),
        tool=payload.text("tool_name"),
    )


def saved_actions(row: Payload) -> Iterator[event.Action]:
    if is_compaction(row):
        yield event.Start("compacted")
    if human_words(row):
        yield event.Stop("")
        yield event.Prompt(human_words(row))
    item = row.part("payload").part("item")
    command = item.fields.get("command")
    if item.text("type") == "CommandExecution" and isinstance(command, list) and command:
        # The last argument of `bash -lc`.
        yield event.Command(Payload({"line": command[-1]}).text("line"))
    elif item.text("type") == "FileChange":
        changes = item.part("changes")
        own = (event.Change(path, changes.part(path).text("content")) for path in changes.fields)
        yield event.Edit(tuple(own))


def _tool_call(payload: Payload) -> event.ToolCall:
    tool, given = payload.text("tool_name"), payload.part("tool_input")
    if tool == "Bash" and given.text("command"):
        return event.Command(given.text("command"), folder=payload.text("cwd"))
    if tool == "apply_patch":
        return patch_edit(given.text("command"), payload.text("cwd"))
    if tool.endswith("spawn_agent"):
        name, task = given.text("task_name"), given.text("message")
        if _CIPHERTEXT.fullmatch(task):
            task = name.replace("_", " ")
        return event.Task(task, scope="subagent", agent_type="", prompt_id="", key=name)
    return event.OtherTool(tool, given.fields)


def _subagent_start(payload: Payload) -> event.SubagentStart:
    name = CodexTranscript(payload.text("transcript_path")).task_name()
    return event.SubagentStart(agent_type="", prompt_id="", task_key=name)


ACTIONS: dict[str, Callable[[Payload], event.Action]] = {
    "SessionStart": lambda payload: event.Start(history_at_start(payload)),
    "UserPromptSubmit": lambda payload: event.Prompt(own_words(payload.text("prompt"))),
    "PreToolUse": _tool_call,
    "PostToolUse": lambda payload: event.Result(payload.text("tool_name"), payload.raw),
    "SubagentStart": _subagent_start,
    "Stop": lambda payload: event.Stop(payload.text("last_assistant_message")),
}
