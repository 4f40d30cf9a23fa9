"""A settings file with a `hooks` object, in the two shapes that the hosts share."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

from ways_runtime.hosts.host import MARK
from ways_runtime.hosts.json_text import JsonText, Key
from ways_runtime.hosts.their_files import read_exactly
from ways_runtime.problems import InvalidError, Location, Problems

Json = dict[str, Any]


class Hook(NamedTuple):
    event: str
    group: int
    place: int
    command: str


@dataclass(frozen=True)
class HookFile:
    source: JsonText
    is_flat: bool = False
    """Whether each hook stands by itself, and so counts as a group of one."""

    @classmethod
    def read(cls, path: Path, *, may_have_comments: bool = False, is_flat: bool = False) -> Self:
        source = JsonText(read_exactly(path) or "")
        if not source.plain.strip():
            return cls(JsonText(source.text + "{}\n"), is_flat)
        checked = source.plain if may_have_comments else source.text.removeprefix("\ufeff")
        problems, content = Problems(), Json()
        remedy = "mend it and try again; it was left as it is"
        try:
            with problems.catching(Location(path)):
                content = json.loads(checked, object_pairs_hook=_unique)
        except json.JSONDecodeError as error:
            problems.error(Location(path, error.lineno), f"not valid JSON ({error.msg})", remedy)
        if not _has_usual_shape(content, is_flat):
            problems.error(Location(path), "not an object with `hooks` in the usual form", remedy)
        problems.raise_errors()
        return cls(source, is_flat)

    @cached_property
    def content(self) -> Json:
        content: Json = json.loads(self.source.plain)
        return content

    def hooks(self) -> Iterator[Hook]:
        for event, groups in _events(self.content, self.is_flat).items():
            for number, group in enumerate(groups):
                for place, hook in enumerate([group] if self.is_flat else group.get("hooks", [])):
                    yield Hook(event, number, place, _command(hook))

    def own_hooks(self) -> list[Hook]:
        return [hook for hook in self.hooks() if MARK in hook.command]

    def has(self, groups: Mapping[str, Json]) -> bool:
        """For every event, just as they were written."""
        present = _events(self.content, self.is_flat)
        return all(group in present.get(event, []) for event, group in groups.items())

    def with_groups(self, groups: Mapping[str, Json]) -> "HookFile":
        if self.has(groups):
            return self
        installed = self.own_hooks()
        if sorted(hook.event for hook in installed) == sorted(groups) and all(
            map(self._is_alone, installed)
        ):
            # In place, because a host may know the user's other hooks by their positions.
            source = self.source
            for hook in installed:
                source = source.replaced(["hooks", hook.event, hook.group], groups[hook.event])
            return replace(self, source=source)
        file = self.without_own_hooks()
        if self.is_flat and "version" not in file.content:
            file = replace(file, source=file.source.plus([], 1, "version"))
        for event, group in groups.items():
            file = replace(file, source=file._plus(event, group))
        return file

    def without_own_hooks(self) -> "HookFile":
        file = self
        for hook in reversed(self.own_hooks()):
            file = replace(file, source=file.source.without(file._all_that_holds_only(hook)))
        return file

    def _plus(self, event: str, group: Json) -> JsonText:
        if "hooks" not in self.content:
            return self.source.plus([], {event: [group]}, "hooks")
        if event not in self.content["hooks"]:
            return self.source.plus(["hooks"], [group], event)
        return self.source.plus(["hooks", event], group)

    def _is_alone(self, hook: Hook) -> bool:
        return self.is_flat or len(self.content["hooks"][hook.event][hook.group]["hooks"]) == 1

    def _all_that_holds_only(self, hook: Hook) -> list[Key]:
        """The outermost part that can go with the hook, and take nothing of the user's along."""
        group: list[Key] = ["hooks", hook.event, hook.group]
        widening: list[tuple[bool, list[Key]]] = [
            (self._is_alone(hook), group),
            (len(self.content["hooks"][hook.event]) == 1, group[:2]),
            (len(self.content["hooks"]) == 1, group[:1]),
        ]
        part: list[Key] = group if self.is_flat else [*group, "hooks", hook.place]
        for holds_nothing_else, wider in widening:
            if not holds_nothing_else or self.source.has_comment(wider):
                break
            part = wider
        return part


def _unique(pairs: list[tuple[str, Any]]) -> Json:
    """There would be no telling which of the two a host reads."""
    for key, times in Counter(key for key, _ in pairs).items():
        if times > 1:
            raise InvalidError(f"`{key}` appears twice in one object", "merge the two")
    return dict(pairs)


def _events(content: Json, is_flat: bool) -> Json:
    """Older Gemini settings keep switches, such as `enabled`, beside the events."""
    return {
        name: groups
        for name, groups in content.get("hooks", {}).items()
        if is_flat or name[:1].isupper()
    }


def _command(hook: object) -> str:
    if isinstance(hook, dict):
        return str(hook.get("command") or hook.get("bash", ""))
    return ""


def _has_usual_shape(content: object, is_flat: bool) -> bool:
    if not isinstance(content, dict) or not isinstance(content.get("hooks", {}), dict):
        return False
    return all(
        isinstance(groups, list)
        and all(isinstance(g, dict) and isinstance(g.get("hooks", []), list) for g in groups)
        for groups in _events(content, is_flat).values()
    )
