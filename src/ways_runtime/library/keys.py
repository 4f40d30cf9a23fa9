"""The meaning of frontmatter keys."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from ways_runtime import settings, values
from ways_runtime.files import Document
from ways_runtime.library.frontmatter import KNOWN_KEYS
from ways_runtime.library.globs import globs_pattern, split_list
from ways_runtime.library.pattern import Pattern
from ways_runtime.library.way import StateTrigger, Triggers
from ways_runtime.problems import InvalidError, Problems, suggest

T = TypeVar("T")

RETIRED = ("embed_threshold", "redisclose", "curve", "repeat")
_STATE_TRIGGERS = ("session-start", "context-threshold", "file-exists")
_ACTIONS = ("advise", "pause")
_CONDITIONS = ("project", "file_exists")


class Keys:
    """One file's frontmatter. A bad value is recorded, and reads as absent."""

    def __init__(self, document: Document, problems: Problems) -> None:
        self._document = document
        self._problems = problems

    def text(self, key: str) -> str:
        return self._read(key, values.text) or ""

    def triggers(self) -> Triggers:
        when = self._conditions()
        # agent-ways names a tool apart from the events at which it counts.
        named_tool = self._read("tool_name", _whole_names, warning=None)
        waits = "pretooluse" not in str(self._document.content.get("tool_event", "")).lower()
        return Triggers(
            pattern=self._read("pattern", Pattern.parse, warning=None),
            strict=bool(self._read("pattern_strict", values.boolean)),
            commands=self._read("commands", Pattern.parse, warning=None),
            files=self._read("files", _any_of, warning=None),
            globs=self._read("globs", globs_pattern, warning=None),
            content=self._read("content", Pattern.parse, warning=None),
            tools=self._read("tools", _any_of, warning=None) or (None if waits else named_tool),
            finished_tools=named_tool if waits else None,
            pauses=self._read("action", partial(values.choice, options=_ACTIONS)) == "pause",
            scopes=self._scopes(),
            when_project=when.get("project"),
            when_file_exists=when.get("file_exists"),
        )

    def state(self) -> StateTrigger | None:
        if isinstance(self._document.content.get("trigger"), dict | list):
            return None  # A nested `trigger:` belongs to another tool.
        match self._read("trigger", partial(values.choice, options=_STATE_TRIGGERS)):
            case None:
                return None
            case "context-threshold" as kind:
                percent = self._needed("threshold", _percentage)
                if percent is None:
                    return None
                return StateTrigger(kind, percent=percent)
            case "file-exists" as kind:
                glob = self._needed("path", values.text)
                if glob is None:
                    return None
                return StateTrigger(kind, glob=glob)
            case kind:
                return StateTrigger(kind)

    def refire(self) -> float | str:
        """A fraction, or a preset's name. Only the settings know which presets exist."""
        written = self._read("refire", values.text, warning=None) or "normal"
        try:
            return values.number(written)
        except InvalidError:
            return written.lower()

    def macro(self) -> str | None:
        return self._read("macro", partial(values.choice, options=("prepend", "append")))

    def pattern_keep(self) -> tuple[str, ...]:
        return tuple(" ".join(self._read("pattern_keep", values.names) or ()).lower().split())

    def check_threshold(self) -> float | None:
        return self._read("threshold", values.number)

    def warn_of_unused(self, *, threshold_applies: bool) -> None:
        for key in self._document.content:
            at = self._document.at(key)
            if key in RETIRED or (key == "threshold" and not threshold_applies):
                remedy = "use `refire`" if key in RETIRED[1:] else "remove it"
                self._problems.warn("retired key", at, f"`{key}` is retired and ignored", remedy)
            elif key not in KNOWN_KEYS:
                remedy = suggest(key, KNOWN_KEYS, "remove it")
                self._problems.warn("unknown key", at, f"unknown key `{key}`", remedy)

    def _scopes(self) -> tuple[str, ...]:
        """A misspelt scope is warned of and kept, so that its way reaches no unintended agent."""
        known = self._read("scope", settings.scopes)
        if known:
            return known
        return tuple(re.findall(r"\w+", str(self._document.content.get("scope", "")).lower()))

    def _conditions(self) -> dict[str, str]:
        """A bad condition does not cost the good one beside it."""
        conditions = {}
        for key, item in self._read("when", _pairs) or ():
            with self._problems.catching(self._document.at("when"), "`when`", "bad value"):
                conditions[values.choice(key, _CONDITIONS)] = values.text(item)
        if any("\0" in condition for condition in conditions.values()):
            self._problems.error(self._document.at("when"), "no path holds a NUL", "remove it")
        return conditions

    def _read(
        self, key: str, convert: Callable[[Any], T], warning: str | None = "bad value"
    ) -> T | None:
        written = self._document.content.get(key)
        if written:
            with self._problems.catching(self._document.at(key), f"`{key}`", warning):
                return convert(written)
        return None

    def _needed(self, key: str, convert: Callable[[Any], T]) -> T | None:
        if not self._document.content.get(key):
            at, cause = self._document.at("trigger"), f"this trigger never fires without `{key}`"
            self._problems.warn("bad value", at, cause, "add it")
        return self._read(key, convert)


def _any_of(written: str) -> Pattern:
    """A regex, or a list of them. No path or tool's name holds a comma and then a space."""
    items = split_list(written, comma=", ")
    # In a regex, brackets with a comma and no space are a class of characters.
    is_list = (len(items) > 1 and ", " in written) or re.fullmatch(
        r"""\[["'].+["']\]|\[\w+\\?\.\w+\]""", written
    )
    if not is_list:
        return Pattern.parse(written)
    return Pattern.parse("|".join(f"(?:{Pattern.parse(item).source})" for item in items))


def _whole_names(written: object) -> Pattern:
    return Pattern.parse(f"^(?:{'|'.join(values.names(written))})$")


def _percentage(value: object) -> float:
    return values.number(re.sub(r"\s*%$", "", values.text(value)), 0, 100)


def _pairs(value: object) -> list[tuple[str, object]]:
    """Of a map, or of a list of maps."""
    maps = value if isinstance(value, list) else [value]
    return [pair for each in maps for pair in values.mapping(each).items()]
