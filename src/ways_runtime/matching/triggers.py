"""Which regexes of the ways and their checks a query hits. A slow one costs only its own root."""

import os
import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ways_runtime.library.pattern import Pattern, time_limit
from ways_runtime.library.way import Way
from ways_runtime.limits import REGEX_SECONDS, ROOT_REGEXES_SECONDS
from ways_runtime.matching.decide import Hit
from ways_runtime.matching.in_play import Entry, InPlay, RegexSet, Slow
from ways_runtime.matching.query import Query
from ways_runtime.problems import Fault
from ways_runtime.project import Project
from ways_runtime.text.said import clip, without_code_and_links
from ways_runtime.text.shell import QUOTED, Code
from ways_runtime.text.words import CJK

_QUOTED_TEXT = re.compile(f"{QUOTED}+")


class Searcher:
    """The searches of one scan. Those of each root share a time limit."""

    def __init__(self, slow: Slow) -> None:
        self.faults: list[Fault] = []
        self._slow = slow
        self._seconds_left = {"project": REGEX_SECONDS} if slow.project else {}
        self._out_of_time: set[str] = set()

    def search(self, regexes: RegexSet, texts: Sequence[Code], ends_past: int) -> dict[int, str]:
        """For each way that matches one of the texts, its first match to end past that offset."""
        candidates = list(regexes.that_could_match(texts))
        if self._slow.ways:
            candidates.sort(key=lambda candidate: candidate[1].way.id in self._slow.ways)
        matches = {}
        for index, entry in candidates:
            for code in texts:
                try:
                    match = self._timed_match(entry, code, ends_past)
                except TimeoutError:
                    break
                if match is not None:
                    matches[index] = match
                    break
        return matches

    def _timed_match(self, entry: Entry, code: Code, ends_past: int) -> str | None:
        way, root = entry.way, entry.way.root.name
        seconds = self._seconds_left.get(root, ROOT_REGEXES_SECONDS)
        if seconds <= 0:
            if root not in self._out_of_time:
                cause = (
                    f"the {root} root's regexes ran out of time, so this and others were not run"
                )
                self._note(way, f"{cause}; `ways lint` finds the slow ones")
            self._out_of_time.add(root)
            raise TimeoutError
        # This thread's CPU time, so that a busy machine changes no decision.
        started = time.thread_time()
        try:
            return _match(entry.pattern, code, ends_past, seconds)
        except (TimeoutError, MemoryError):
            self._slow.ways.add(way.id)
            cause = f"regex `{entry.pattern.source}` ran past {time_limit(code.text) * 1000:.0f} ms"
            self._note(way, f"{cause} and counts as no match; simplify it")
            raise TimeoutError from None
        finally:
            self._seconds_left[root] = seconds - (time.thread_time() - started)

    def _note(self, way: Way, message: str) -> None:
        self.faults.append(Fault(message, way.id))
        if way.root.confined_to:
            self._slow.project = True


def _match(pattern: Pattern, code: Code, ends_past: int, seconds: float) -> str | None:
    """A match may reach into quoted text, which is a command's argument, but not begin there."""
    deadline = time.thread_time() + seconds
    found = pattern.search(code.text, 0, seconds)
    while found:
        quoted = _QUOTED_TEXT.match(code.masked, found.start())
        if not quoted and found.end() > ends_past:
            return found[0]
        start = quoted.end() if quoted else found.start() + 1
        if start > len(code.text):
            return None
        found = pattern.search(code.text, start, max(deadline - time.thread_time(), 0))
    return None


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
            tools = self._search(
                "finished_tools" if query.has_run else "tools", _plain(clip(query.text))
            )
            return {way: Hit("tool", match) for way, match in tools.items()}
        hits: dict[int, Hit] = {}
        for path, written in query.changes:
            edits = self._edits(os.path.join(query.folder, path.replace("\\", "/")), written)
            hits |= {way: Hit("file", match) for way, match in edits.items()}
        if query.surface == "file":
            return hits

        loose, strict = {}, {}
        if by_pattern and query.words:
            loose = self._search("pattern", _spellings(without_code_and_links(query.words)))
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
        of_project = self.project.layers if self.project else ("",)
        layers = dict.fromkeys([*of_project, *self.in_play.layers])
        for layer in layers if above else ():
            if inside.startswith(prefix := os.path.join(layer, "")):
                below = _plain(inside.removeprefix(prefix))
                found = self._search("globs", below) | self._search("files", below)
                for index, match in found.items():
                    root = self.in_play.ways[index].root
                    if root.layer == layer or (not root.confined_to and layer in of_project):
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
