"""OpenCode. It runs no hook commands, so a small plugin of ours runs the command for it."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ways_runtime.hosts import event, their_files
from ways_runtime.hosts.event import Event
from ways_runtime.hosts.host import MARK, Hooks, Site
from ways_runtime.hosts.loading import Instructions, project_skills, skills_in, user_skills
from ways_runtime.hosts.payload import Payload
from ways_runtime.hosts.protocol import JsonHost, absolute, history_at_start, patch_edit
from ways_runtime.hosts.transcript import Transcript, Usage
from ways_runtime.library.way import Root, Way
from ways_runtime.places import Places
from ways_runtime.problems import WaysError
from ways_runtime.text.safe import SizeLimit
from ways_runtime.text.said import own_words

_PLUGIN = "plugins/ways-runtime.js"
_COMMAND = re.compile(r'^const COMMAND = ("(?:[^"\\]|\\["\\/bfnrt]|\\u[0-9a-f]{4})*")', re.M)


def _path(site: Site) -> Path:
    if site.project:
        return their_files.in_project(site.project, f".opencode/{_PLUGIN}")
    return site.places.opencode / _PLUGIN


def _plugin(command: str) -> str:
    template = Path(__file__).with_name("opencode.js").read_text()
    return template.replace('const COMMAND = ""', f"const COMMAND = {json.dumps(command)}")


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
        generation=payload.count("generation") or 1,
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
    # Version 2 has renamed `bash` to `shell`, and `filePath` to `path`.
    path = given.text("filePath") or given.text("path")
    if tool in ("bash", "shell") and given.text("command"):
        runs_in = absolute(given.text("workdir"), folder) if given.text("workdir") else folder
        return event.Command(given.text("command"), given.text("description"), runs_in)
    if tool in ("write", "edit", "multiedit") and path:
        written = given.text("content") or given.text("newString")
        return event.Edit((event.Change(absolute(path, folder), written),))
    if tool == "read" and path:
        return event.Read.of(absolute(path, folder), given.count("offset"), given.count("limit"))
    if tool in ("apply_patch", "patch"):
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


class OpenCode(JsonHost):
    title = "OpenCode"
    program = "opencode"
    # It has no limit of its own, but the user reads what follows a tool's output too.
    limit = SizeLimit(20_000)
    skill_tool = "skill"
    settles_skill_names = False

    def read(self, payload: bytes, environment: Mapping[str, str]) -> Event | None:
        return read_event(Payload.parse(payload))

    def saved_events(self, transcript: Path) -> Iterator[tuple[int, Event]]:
        """It keeps conversations in a database of its own, and not in files."""
        return iter(())

    def instructions_for(self, event: Event) -> Instructions:
        if event.generation > 1:
            return Instructions(("AGENTS.md",), nested_on=("read",))
        return Instructions(("AGENTS.md", "CLAUDE.md"), True, nested_on=("read",))

    def skill_roots(self, places: Places, folder: Path) -> Sequence[Root]:
        roots = project_skills(folder, ".opencode", ".agents", ".claude")
        roots.insert(1, skills_in("project", folder / ".opencode/skill", ".opencode", folder))
        roots += [skills_in("user", places.opencode / n, ".opencode") for n in ("skills", "skill")]
        return [*roots, user_skills(".agents"), user_skills(".claude")]

    def skill_name(self, way: Way) -> str:
        """Version 1 goes by the label and version 2 by the folder, so the two must agree."""
        label = super().skill_name(way)
        return label if label == way.source.parent.name else ""

    def own_command(self, site: Site) -> Path:
        return _path(site).parents[1] / "commands/ways.md"

    def hooks(self, site: Site) -> Hooks:
        path = _path(site)
        text = their_files.read_exactly(path)
        if text is None:
            return Hooks(path, None, intact=False)
        found = _COMMAND.search(text)
        if not found or MARK not in text:
            raise WaysError(f"{path} is not the plugin that `ways install` writes; rename it")
        command = json.loads(found[1], strict=False)
        return Hooks(path, command, intact=text == _plugin(command))

    def install(self, site: Site, command: str) -> None:
        their_files.write_exactly(_path(site), _plugin(command))

    def uninstall(self, site: Site) -> None:
        if self.hooks(site).command:
            their_files.delete(_path(site))
