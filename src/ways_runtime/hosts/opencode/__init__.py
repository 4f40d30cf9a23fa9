"""OpenCode. It runs no hook commands, so a small plugin of ours runs the command for it."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from ways_runtime.hosts.event import Event
from ways_runtime.hosts.host import MARK, Hooks, Site
from ways_runtime.hosts.opencode.events import read_event
from ways_runtime.hosts.shared import their_files
from ways_runtime.hosts.shared.payload import Payload
from ways_runtime.hosts.shared.protocol import JsonHost
from ways_runtime.problems import WaysError
from ways_runtime.text.room import Room

_PLUGIN = "plugins/ways-runtime.js"
_COMMAND = re.compile(r'^const COMMAND = ("(?:[^"\\]|\\["\\/bfnrt]|\\u[0-9a-f]{4})*")', re.M)


class OpenCode(JsonHost):
    title = "OpenCode"
    program = "opencode"
    # It has no limit of its own, but the user reads what follows a tool's output too.
    room = Room(20_000)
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


def _path(site: Site) -> Path:
    if site.project:
        return their_files.in_project(site.project, f".opencode/{_PLUGIN}")
    config = Path(site.environment.get("XDG_CONFIG_HOME") or "~/.config").expanduser()
    return config / "opencode" / _PLUGIN


def _plugin(command: str) -> str:
    template = Path(__file__).with_name("plugin.js").read_text()
    return template.replace('const COMMAND = ""', f"const COMMAND = {json.dumps(command)}")
