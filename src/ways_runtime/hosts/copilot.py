"""GitHub Copilot CLI: its payloads, which resemble Claude Code's, and its transcript."""

import json
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ways_runtime.hosts import event
from ways_runtime.hosts.event import Event
from ways_runtime.hosts.hook_file import HookFile, Json
from ways_runtime.hosts.host import Reply, Site
from ways_runtime.hosts.loading import Instructions, project_skills, user_skills
from ways_runtime.hosts.payload import Payload
from ways_runtime.hosts.protocol import (
    SettingsHost,
    absolute,
    history_at_start,
    patch_edit,
    saved_events,
)
from ways_runtime.hosts.transcript import LinesTranscript, Usage
from ways_runtime.library.way import Root
from ways_runtime.places import Places
from ways_runtime.text.safe import SizeLimit
from ways_runtime.text.said import own_words


def _tool_call(tool: str, given: Payload, folder: str) -> event.ToolCall:
    """A hook is given the names that Claude Code uses, and the transcript has Copilot's own."""
    path = given.text("path")
    if tool in ("Bash", "bash") and given.text("command"):
        return event.Command(given.text("command"), given.text("description"), folder)
    if tool in ("Write", "Edit", "create", "edit") and path:
        written = given.text("file_text") or given.text("new_str")
        return event.Edit((event.Change(absolute(path, folder), written),))
    if tool in ("Read", "view") and path:
        match given.fields.get("view_range"):
            case [int(first), int(last)]:
                return event.Read(absolute(path, folder), first, last if last > 0 else math.inf)
        return event.Read(absolute(path, folder))
    return event.OtherTool(tool, given.fields)


def _call_in(payload: Payload) -> event.ToolCall:
    if payload.text("tool_input").startswith("*** Begin Patch"):
        return patch_edit(payload.text("tool_input"), payload.text("cwd"))
    return _tool_call(payload.text("tool_name"), payload.part("tool_input"), payload.text("cwd"))


def _prompt(payload: Payload) -> event.Action:
    """A subagent's task comes as a prompt."""
    if payload.text("agent_id"):
        return event.SubagentStart("", "", task=payload.text("prompt"))
    return event.Prompt(own_words(payload.text("prompt")), stands_for_start=True)


def _start(payload: Payload) -> event.Start:
    """What is given here is not saved with the conversation, so a resume would lose it.

    It runs beside the first prompt's hook, so it must not forget what that has just shown.
    """
    history = history_at_start(payload)
    return event.Start("resumed" if history == "new" else history, can_inject=False)


def _after_tool(payload: Payload) -> event.Result:
    return event.Result(payload.text("tool_name"), payload.raw, _call_in(payload))


_ACTIONS: dict[str, Callable[[Payload], event.Action]] = {
    "SessionStart": _start,
    "PreCompact": lambda _: event.Start("compacted", can_inject=False),
    "UserPromptSubmit": _prompt,
    # What is given before a tool is not saved either, so guidance waits for the result.
    "PreToolUse": lambda payload: event.Proposal(_call_in(payload)),
    "PostToolUse": _after_tool,
    "Stop": lambda _: event.Stop(""),
}


@dataclass(frozen=True)
class CopilotTranscript(LinesTranscript):
    agent: str = ""
    """Subagents' rows lie among their parent's."""

    usage_needles = (b'"session.usage_record"',)
    speech_needles = (b'"assistant.message"', b'"user.message"')

    def usage_in(self, row: Payload) -> Usage | None:
        usage = self._data(row, "session.usage_record").part("usage")
        return Usage(usage.count("inputTokens")) if usage.fields else None

    def prose_in(self, row: Payload) -> str:
        return self._data(row, "assistant.message").text("content").strip()

    def human_words(self, row: Payload) -> str:
        return own_words(self._data(row, "user.message").text("content"))

    def _data(self, row: Payload, kind: str) -> Payload:
        if (row.text("type"), row.text("agentId")) != (kind, self.agent):
            return Payload({})
        return row.part("data")


def _saved_actions(row: Payload) -> Iterator[event.Action]:
    data = row.part("data")
    if row.text("agentId"):
        return
    if row.text("type") == "session.compaction_complete":
        yield event.Start("compacted")
    elif row.text("type") == "user.message":
        yield event.Stop("")
        yield event.Prompt(own_words(data.text("content")))
    elif row.text("type") == "tool.execution_start":
        yield _tool_call(data.text("toolName"), data.part("arguments"), "")


class Copilot(SettingsHost):
    title = "Copilot CLI"
    program = "copilot"
    limit = SizeLimit(10_000, "utf-8")
    when_gone = "true"
    event_names = tuple(_ACTIONS)
    is_flat = True
    project_file = ".github/hooks/ways-runtime.json"
    loads_itself = ("copilot",)
    skill_tool = "skill"
    instructions = Instructions(
        ("AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md"),
        importing=("AGENTS.md", "CLAUDE.md"),
        nested_on=("read",),
    )

    def is_caller(self, payload: bytes, environment: Mapping[str, str]) -> bool:
        """A Claude Code that was started from its shell has the variable too, but no timestamp."""
        return "COPILOT_CLI" in environment and "timestamp" in Payload.parse(payload).fields

    def read(self, payload: bytes, environment: Mapping[str, str]) -> Event | None:
        fields = Payload.parse(payload)
        name, agent = fields.text("hook_event_name"), fields.text("agent_id")
        if name not in _ACTIONS:
            return None
        session = (agent and fields.text("parent_agent_id")) or fields.text("session_id")
        saved = Places.of(environment).copilot / "session-state" / Path(session).name
        return Event(
            action=_ACTIONS[name](fields),
            name=name,
            session=session,
            folder=fields.text("cwd") or environment.get("COPILOT_PROJECT_DIR", ""),
            transcript=CopilotTranscript(str(saved / "events.jsonl"), agent=agent),
            agent=agent,
            tool=fields.text("tool_name"),
        )

    def write(self, event: Event, reply: Reply) -> bytes:
        """The person's line goes ahead of the reply, as an object of its own."""
        lines: list[Json] = [{"type": "progress", "message": reply.notice}] * bool(reply.notice)
        if reply.refuses:
            lines.append(self.refusal(event, reply.guidance))
        else:
            lines.append({"additionalContext": reply.guidance} if reply.guidance else {})
        return "\n".join(map(json.dumps, lines)).encode()

    def saved_events(self, transcript: Path) -> Iterator[tuple[int, Event]]:
        return saved_events(transcript, CopilotTranscript, _saved_actions)

    def user_file(self, site: Site) -> Path:
        return site.places.copilot / "hooks/ways-runtime.json"

    def handler(self, command: str) -> Json:
        return {"type": "command", "bash": command, "timeoutSec": self.timeout}

    def obstacles(self, site: Site, file: HookFile) -> list[str]:
        if not file.content.get("disableAllHooks"):
            return []
        return [f"{self.path(site)} sets `disableAllHooks`, so nothing will fire; remove it"]

    def skill_roots(self, places: Places, folder: Path) -> Sequence[Root]:
        users = (user_skills(".copilot", places.copilot), user_skills(".agents"))
        return [*project_skills(folder, ".github", ".agents", ".claude"), *users]

    def own_command(self, site: Site) -> Path:
        return self.path(site).parents[1] / "skills/ways/SKILL.md"
