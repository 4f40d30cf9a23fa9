"""Editing Claude Code's settings so that all but our own hooks survives."""

import copy
import json
import os
import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from ways_runtime.files import is_inside, read_text
from ways_runtime.hosts.claude.events import ACTIONS, FILE_TOOLS, SHELL_TOOLS, TASK_TOOLS
from ways_runtime.hosts.host import MARK
from ways_runtime.places import Places
from ways_runtime.problems import InvalidError, Location, Problems, WaysError

_TIMEOUT_SECONDS = 10
_MATCHERS = {"PreToolUse": "|".join((*SHELL_TOOLS, *FILE_TOOLS, *TASK_TOOLS))}

Json = dict[str, Any]


def settings_path(places: Places, project: Path | None) -> Path:
    """A project's hooks go in its local file, since the command names paths of this machine."""
    if project is None:
        return places.claude / "settings.json"
    path = project / ".claude" / "settings.local.json"
    if not is_inside(path, project):
        raise WaysError(f"{path} links outside the project; replace the link with a file")
    return path


@dataclass(frozen=True)
class ClaudeSettings:
    path: Path
    content: Json
    indent: str = "  "

    @classmethod
    def read(cls, path: Path) -> Self:
        problems, content = Problems(), Json()
        text = (read_text(path, problems) if path.exists() else None) or ""
        remedy = "mend it and try again; it was left as it is"
        try:
            with problems.catching(Location(path)):
                content = json.loads(text.rstrip() or "{}", object_pairs_hook=_unique)
        except json.JSONDecodeError as error:
            problems.error(Location(path, error.lineno), f"not valid JSON ({error.msg})", remedy)
        if not _has_usual_shape(content):
            problems.error(Location(path), "not an object with `hooks` in the usual form", remedy)
        problems.raise_errors()
        indented = re.search(r"^[ \t]+(?=\")", text, re.MULTILINE)
        return cls(path, content, indented[0] if indented else cls.indent)

    def commands(self) -> Iterator[tuple[str, str]]:
        """Each hook's event and command."""
        for event, groups in self.content.get("hooks", {}).items():
            for group in groups:
                yield from ((event, _command(hook)) for hook in group.get("hooks", []))

    def own_commands(self) -> dict[str, str]:
        return {event: command for event, command in self.commands() if MARK in command}

    def has_hooks(self, command: str) -> bool:
        """For every event, just as they were written."""
        hooks = self.content.get("hooks", {})
        return all(_own_group(event, command) in hooks.get(event, []) for event in ACTIONS)

    def with_hooks(self, command: str) -> Json:
        if self.has_hooks(command):
            return self.content
        content = self.without_hooks()
        for event in ACTIONS:
            content.setdefault("hooks", {}).setdefault(event, []).append(_own_group(event, command))
        return content

    def without_hooks(self) -> Json:
        """A container goes only if it was our hooks that it held."""
        content = copy.deepcopy(self.content)
        for event in self.own_commands():
            groups = content["hooks"][event]
            for group in list(groups):
                theirs = [hook for hook in group.get("hooks", []) if MARK not in _command(hook)]
                if theirs:
                    group["hooks"] = theirs
                elif group.get("hooks"):
                    groups.remove(group)
            if not groups:
                del content["hooks"][event]
            if not content["hooks"]:
                del content["hooks"]
        return content

    def write(self, content: Json) -> None:
        """Through any link, since people keep this file among their dotfiles."""
        if content == self.content:
            return
        target = Path(os.path.realpath(self.path))
        target.parent.mkdir(parents=True, exist_ok=True)
        text = json.dumps(content, indent=self.indent, ensure_ascii=False) + "\n"
        with tempfile.TemporaryDirectory(dir=target.parent) as aside:
            fresh = Path(aside, target.name)
            fresh.write_text(text, encoding="utf-8", errors="backslashreplace")
            if target.exists():
                shutil.copymode(target, fresh)
            fresh.replace(target)


def _unique(pairs: list[tuple[str, Any]]) -> Json:
    """Writing the file back would erase all but the last of a repeated key."""
    for key, times in Counter(key for key, _ in pairs).items():
        if times > 1:
            raise InvalidError(f"`{key}` appears twice in one object", "merge the two")
    return dict(pairs)


def _own_group(event: str, command: str) -> Json:
    matcher = {"matcher": _MATCHERS[event]} if event in _MATCHERS else {}
    hook = {"type": "command", "command": command, "timeout": _TIMEOUT_SECONDS}
    return {**matcher, "hooks": [hook]}


def _command(hook: object) -> str:
    if isinstance(hook, dict):
        return str(hook.get("command", ""))
    return ""


def _has_usual_shape(content: object) -> bool:
    if isinstance(content, dict):
        hooks = content.get("hooks", {})
    else:
        hooks = None
    return isinstance(hooks, dict) and all(
        isinstance(groups, list)
        and all(isinstance(g, dict) and isinstance(g.get("hooks", []), list) for g in groups)
        for groups in hooks.values()
    )
