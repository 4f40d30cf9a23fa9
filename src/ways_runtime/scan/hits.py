"""Which of the ways' and their checks' regexes a query hits."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ways_runtime.matching.decide import Hit
from ways_runtime.problems import Fault
from ways_runtime.project import Project
from ways_runtime.scan.in_play import InPlay
from ways_runtime.scan.query import Query
from ways_runtime.scan.regexes import Searcher
from ways_runtime.text.mask import clip, mask
from ways_runtime.text.shell import Code
from ways_runtime.text.words import CJK

_SCRIPT_CHANGE = re.compile(f"(?<=[{CJK}])(?=[A-Za-z0-9])|(?<=[A-Za-z0-9])(?=[{CJK}])")


@dataclass(frozen=True)
class Hits:
    """Ways are numbered by their place among those in play."""

    ways: Mapping[int, Hit]
    checks: frozenset[int]
    faults: tuple[Fault, ...]


def find_hits(
    query: Query, in_play: InPlay, project: Project | None = None, *, by_pattern: bool = True
) -> Hits:
    """Without `by_pattern`, a way's `pattern` is not tried. Its check's still is."""
    searcher = Searcher(in_play.slow)
    ways = _Search(in_play, searcher, project, of_checks=False).hits(query, by_pattern)
    checks = {}
    if query.is_tool_call and in_play.with_check:
        checks = _Search(in_play, searcher, project, of_checks=True).hits(query, by_pattern=True)
    return Hits(ways, frozenset(checks), tuple(searcher.faults))


@dataclass(frozen=True)
class _Search:
    in_play: InPlay
    searcher: Searcher
    project: Project | None
    of_checks: bool

    def hits(self, query: Query, by_pattern: bool) -> dict[int, Hit]:
        if query.surface == "tool":
            tools = self._search("tools", _plain(clip(query.text)))
            return {way: Hit("tool", match) for way, match in tools.items()}
        hits: dict[int, Hit] = {}
        for path, written in query.changes:
            edits = self._edits(os.path.join(query.folder, path.replace("\\", "/")), written)
            hits |= {way: Hit("file", match) for way, match in edits.items()}
        if query.surface == "file":
            return hits

        loose, strict = {}, {}
        if by_pattern and query.words:
            loose = self._search("pattern", _spellings(mask(query.words)))
            strict = self._search("pattern", _spellings(clip(query.words)), strict=True)
        channel, commands = "keyword", {}
        if query.surface == "bash":
            channel, commands = "bash", self._search("commands", query.command_line.spellings)
        for way, match in (loose | strict | commands).items():
            needs_floor = way in loose and way not in commands
            if not (needs_floor and way in hits):
                hits[way] = Hit(channel, match, needs_floor)
        return hits

    def _edits(self, path: str, written: str) -> dict[int, str]:
        """A way with `content` and a path's trigger needs both to hit."""
        by_path = self._by_path(path)
        by_content = self._search("content", _plain(written)) if written else {}
        hits = {}
        for way, match in (by_path | by_content).items():
            triggers = self.in_play.triggers(way, of_checks=self.of_checks)
            path_holds = way in by_path or not (triggers.files or triggers.globs)
            if path_holds and (way in by_content or not triggers.content):
                hits[way] = match
        return hits

    def _by_path(self, path: str) -> dict[int, str]:
        """A project's way sees the path from its own folder down. Others' see it from each."""
        if self.project:
            above, inside = self.project.relative(path)
        else:
            above, inside = "/", os.path.normpath(os.path.join("/", path))[1:]
        hits = self._search("files", _plain(above + inside), ends_past=len(above))
        layers = self.project.layers if self.project else [""]
        for layer in layers if above else ():
            if inside.startswith(prefix := os.path.join(layer, "")):
                below = _plain(inside.removeprefix(prefix))
                found = self._search("globs", below) | self._search("files", below)
                for index, match in found.items():
                    root = self.in_play.ways[index].root
                    if root.layer == layer or not root.confined_to:
                        hits.setdefault(index, match)
        return hits

    def _search(
        self, key: str, texts: Sequence[Code], *, strict: bool = False, ends_past: int = -1
    ) -> dict[int, str]:
        regexes = self.in_play.regexes(key, strict=strict, of_checks=self.of_checks)
        return self.searcher.search(regexes, texts, ends_past)


def _plain(text: str) -> list[Code]:
    return [Code(text, text)]


def _spellings(words: str) -> list[Code]:
    """Chinese and Japanese put no space round an English word, so `\\b` would not see it."""
    if words.isascii():
        return _plain(words)
    return [Code(text, text) for text in dict.fromkeys([words, _SCRIPT_CHANGE.sub(" ", words)])]
