"""Editing JSON as text, so that all but the edit stays byte for byte. `without` undoes `plus`."""

import json
import re
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

Key = str | int

_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\\n]|\\.)*")|//[^\r\n]*|/\*.*?\*/', re.DOTALL)
_BETWEEN_VALUES = re.compile(r"[\s,:]*")
_FIRST_INDENT = re.compile(r'^[ \t]+(?=")', re.MULTILINE)


class _Member(NamedTuple):
    start: int
    """Of its key, if it has one."""
    value: int
    end: int


@dataclass(frozen=True)
class JsonText:
    text: str

    @cached_property
    def plain(self) -> str:
        """With spaces in place of a BOM and comments, so that offsets and lines still hold."""
        text = re.sub(r"\A\ufeff", " ", self.text)
        return _STRING_OR_COMMENT.sub(lambda found: found[1] or re.sub(r"\S", " ", found[0]), text)

    def has_comment(self, path: list[Key]) -> bool:
        member = self._at(path)
        return self.text[member.start : member.end] != self.plain[member.start : member.end]

    def plus(self, path: list[Key], value: object, key: str | None = None) -> "JsonText":
        """With one more member at the end of the object or array at `path`."""
        container = self._at(path)
        members = list(self._members(container).values())
        label = f"{json.dumps(key)}: " if key else ""
        added = self._line(len(path) + 1) + label + self._written(value, len(path) + 1)
        # After any comment on the last member, which stays beside it.
        place = len(self.text[: container.end - 1].rstrip())
        if not members:
            return self._spliced(place, place, added + self._line(len(path)))
        return self._spliced(place, place, added)._spliced(members[-1].end, members[-1].end, ",")

    def replaced(self, path: list[Key], value: object) -> "JsonText":
        member = self._at(path)
        return self._spliced(member.value, member.end, self._written(value, len(path)))

    def without(self, path: list[Key]) -> "JsonText":
        members = list(self._members(self._at(path[:-1])).values())
        member = self._at(path)
        start, end = len(self.text[: member.start].rstrip()), member.end
        if len(members) == 1:
            closing = self._line(len(path) - 1)
            if self.text.startswith(closing, end) and self.text[start - 1] in "[{":
                end += len(closing)
            return self._cut(start, end)
        if member == members[0]:
            comma = self.plain.index(",", end)
            return self._spliced(comma, comma + 1, "")._cut(start, end)
        comma = self.plain.rindex(",", 0, member.start)
        return self._cut(start, end)._spliced(comma, comma + 1, "")

    def _cut(self, start: int, end: int) -> "JsonText":
        """A comment before the cut must not swallow what follows it."""
        follows_comment = self.plain[start - 1] == " "
        if follows_comment and not self.text.startswith(("\r", "\n"), end):
            return self._spliced(start, end, self._line(0))
        return self._spliced(start, end, "")

    def _spliced(self, start: int, end: int, new: str) -> "JsonText":
        return JsonText(self.text[:start] + new + self.text[end:])

    def _at(self, path: list[Key]) -> _Member:
        start = self._next_value(0)
        member = _Member(start, start, len(self.plain.rstrip()))
        for key in path:
            member = self._members(member)[key]
        return member

    def _members(self, container: _Member) -> dict[Key, _Member]:
        decode = json.JSONDecoder().raw_decode
        members: dict[Key, _Member] = {}
        start = self._next_value(container.value + 1)
        while start < container.end - 1:
            key, value = len(members), start
            if self.plain[container.value] == "{":
                key, after_key = decode(self.plain, start)
                value = self._next_value(after_key)
            members[key] = _Member(start, value, decode(self.plain, value)[1])
            start = self._next_value(members[key].end)
        return members

    def _next_value(self, offset: int) -> int:
        gap = _BETWEEN_VALUES.match(self.plain, offset)
        assert gap
        return gap.end()

    def _written(self, value: object, depth: int) -> str:
        text = json.dumps(value, indent=self._indent, ensure_ascii=False)
        return text.replace("\n", self._line(depth))

    def _line(self, depth: int) -> str:
        ending = "\r\n" if "\r\n" in self.text else "\n"
        return ending + self._indent * depth

    @property
    def _indent(self) -> str:
        found = _FIRST_INDENT.search(self.plain)
        return found[0] if found else "  "
