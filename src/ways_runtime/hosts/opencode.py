"""OpenCode. It runs no hook commands, so a small plugin of ours runs the command for it."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from ways_runtime.hosts import event, their_files
from ways_runtime.hosts.event import Event
from ways_runtime.hosts.host import MARK, Hooks, Site
from ways_runtime.hosts.payload import Payload
from ways_runtime.hosts.protocol import JsonHost, absolute, history_at_start, patch_edit
from ways_runtime.hosts.transcript import Transcript, Usage
from ways_runtime.problems import WaysError
from ways_runtime.text.safe import SizeLimit
from ways_runtime.text.said import own_words

_PLUGIN = "plugins/ways-runtime.js"
_COMMAND = re.compile(r'^const COMMAND = ("(?:[^"\\]|\\["\\/bfnrt]|\\u[0-9a-f]{4})*")', re.M)


def _path(site: Site) -> Path:
    if site.project:
        return their_files.in_project(site.project, f".opencode/{_PLUGIN}")
    config = Path(site.environment.get("XDG_CONFIG_HOME") or "~/.config").expanduser()
    return config / "opencode" / _PLUGIN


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


class OpenCode(JsonHost):
    title = "OpenCode"
    program = "opencode"
    # It has no limit of its own, but the user reads what follows a tool's output too.
    limit = SizeLimit(20_000)
    skill_tool = "skill"
    skill_homes = (".opencode", ".claude", ".agents")

    def read(self, payload: bytes, environment: Mapping[str, str]) -> Event | None:
        return read_event(Payload.parse(payload))

    def saved_events(self, transcript: Path) -> Iterator[tuple[int, Event]]:
        """It keeps conversations in a database of its own, and not in files."""
        return iter(())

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
