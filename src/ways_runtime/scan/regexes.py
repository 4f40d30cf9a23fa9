"""Running many ways' regexes over a text, so that a slow one costs only its own root."""

import re
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ways_runtime.library.needles import haystack
from ways_runtime.library.pattern import Pattern, time_limit
from ways_runtime.library.way import Way
from ways_runtime.limits import REGEX_SECONDS, ROOT_REGEXES_SECONDS
from ways_runtime.problems import Fault
from ways_runtime.text.shell import QUOTED, Code

_QUOTED_TEXT = re.compile(f"{QUOTED}+")


class Entry(NamedTuple):
    way: Way
    pattern: Pattern


@dataclass
class Slow:
    """What has run out of time in earlier scans."""

    ways: set[str] = field(default_factory=set)
    """They go last, so that they cannot use up the time of the others."""
    project: bool = False
    """Once true, the project's regexes together get only the time of one."""


class RegexSet:
    def __init__(self, entries: Mapping[int, Entry]) -> None:
        self._entries = entries
        self._by_needle: dict[str, list[int]] = {}
        for index, entry in entries.items():
            # A pattern with no needle must always run, and the empty string is in every text.
            for needle in entry.pattern.needles or ("",):
                self._by_needle.setdefault(needle, []).append(index)

    def that_could_match(self, texts: Sequence[Code]) -> Iterator[tuple[int, Entry]]:
        if not self._entries:
            return
        folded = haystack("\n".join(code.text for code in texts))
        present = filter(folded.__contains__, self._by_needle)
        for index in sorted({index for needle in present for index in self._by_needle[needle]}):
            yield index, self._entries[index]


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
