"""Cursor, by other people's accounts of its protocol. It has not been run in Cursor itself."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from ways_runtime.hosts import event
from ways_runtime.hosts.event import Event
from ways_runtime.hosts.hook_file import Json
from ways_runtime.hosts.host import Reply, Site
from ways_runtime.hosts.loading import Instructions, project_skills, user_skills
from ways_runtime.hosts.payload import Payload
from ways_runtime.hosts.protocol import SettingsHost, absolute
from ways_runtime.hosts.transcript import Transcript
from ways_runtime.library.way import Root, Way
from ways_runtime.places import Places
from ways_runtime.text.safe import SizeLimit
from ways_runtime.text.said import own_words


def _folder(payload: Payload) -> str:
    return payload.text("cwd") or next(iter(payload.texts("workspace_roots")), "")


def _tool_call(payload: Payload) -> event.ToolCall:
    tool, given, folder = payload.text("tool_name"), payload.part("tool_input"), _folder(payload)
    path = given.text("file_path") or given.text("path")
    if tool == "Shell" and given.text("command"):
        runs_in = absolute(given.text("working_directory") or given.text("cwd"), folder)
        return event.Command(given.text("command"), given.text("description"), runs_in)
    if tool in ("Write", "Edit", "StrReplace") and path:
        written = given.text("content") or given.text("contents") or given.text("new_string")
        return event.Edit((event.Change(absolute(path, folder), written),))
    if tool == "Read" and path:
        return event.Read.of(absolute(path, folder), given.count("offset"), given.count("limit"))
    return event.OtherTool(tool, given.fields)


_ACTIONS: dict[str, Callable[[Payload], event.Action]] = {
    "sessionStart": lambda _: event.Start(),
    "beforeSubmitPrompt": lambda payload: event.Prompt(own_words(payload.text("prompt")), True),
    "preToolUse": _tool_call,
    "postToolUse": lambda payload: event.Result(payload.text("tool_name"), payload.raw),
}


class Cursor(SettingsHost):
    title = "Cursor"
    program = "cursor-agent"
    limit = SizeLimit(10_000)
    when_gone = "true"
    event_names = tuple(_ACTIONS)
    is_flat = True
    project_file = ".cursor/hooks.json"
    prompt_event = "beforeSubmitPrompt"
    loads_itself = ("cursor",)
    instructions = Instructions(("AGENTS.md", "CLAUDE.md"))
    # Only exit code 2 is known to block a call, and our hook always exits 0.
    can_refuse = False

    def is_caller(self, payload: bytes, environment: Mapping[str, str]) -> bool:
        """By the payload alone: a Claude Code in Cursor's terminal has Cursor's variables too."""
        return b'"cursor_version"' in payload and "cursor_version" in Payload.parse(payload).fields

    def read(self, payload: bytes, environment: Mapping[str, str]) -> Event | None:
        fields = Payload.parse(payload)
        name = fields.text("hook_event_name")
        if name not in _ACTIONS:
            return None
        roots = [*fields.texts("workspace_roots"), environment.get("CURSOR_PROJECT_DIR", "")]
        return Event(
            action=_ACTIONS[name](fields),
            name=name,
            session=fields.text("conversation_id") or fields.text("session_id"),
            folder=roots[0] or fields.text("cwd"),
            transcript=Transcript(),
            working_in=fields.text("cwd"),
            tool=fields.text("tool_name"),
        )

    def write(self, event: Event, reply: Reply) -> bytes:
        context = {"additional_context": reply.guidance} if reply.guidance else {}
        return json.dumps({"continue": True, **context}).encode()

    def saved_events(self, transcript: Path) -> Iterator[tuple[int, Event]]:
        return iter(())

    def user_file(self, site: Site) -> Path:
        return Path.home() / self.project_file

    def handler(self, command: str) -> Json:
        return {"command": command}

    def skill_roots(self, places: Places, folder: Path) -> Sequence[Root]:
        return [*project_skills(folder, ".cursor"), user_skills(".cursor")]

    def skill_name(self, way: Way) -> str:
        """It has no skill tool that we know of."""
        return ""

    def own_command(self, site: Site) -> Path:
        return self.path(site).with_name("commands") / "ways.md"
