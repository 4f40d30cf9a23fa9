"""Running many ways' regexes over a text, within the limits."""

import re
import time
from collections.abc import Callable, Iterator, Sequence

from ways_runtime.library.needles import haystack
from ways_runtime.library.pattern import Pattern, time_limit
from ways_runtime.library.way import Way
from ways_runtime.limits import ALL_REGEXES_SECONDS
from ways_runtime.problems import Fault
from ways_runtime.text.shell import QUOTED, Code

_QUOTED_TEXT = re.compile(f"{QUOTED}+")


class RegexSet:
    def __init__(self, ways: Sequence[Way], pattern_of: Callable[[Way], Pattern | None]) -> None:
        self._patterns: dict[int, tuple[str, Pattern]] = {}
        self._by_needle: dict[str, list[int]] = {}
        for index, way in enumerate(ways):
            pattern = pattern_of(way)
            if pattern is None:
                continue
            self._patterns[index] = (way.id, pattern)
            # A pattern with no needle must always run, and the empty string is in every text.
            for needle in pattern.needles or ("",):
                self._by_needle.setdefault(needle, []).append(index)

    def that_could_match(self, texts: Sequence[Code]) -> Iterator[tuple[int, str, Pattern]]:
        folded = haystack("\n".join(code.text for code in texts))
        present = filter(folded.__contains__, self._by_needle)
        for index in sorted({index for needle in present for index in self._by_needle[needle]}):
            yield index, *self._patterns[index]


class Searcher:
    """The searches of one scan, which share a time limit."""

    def __init__(self) -> None:
        self.faults: list[Fault] = []
        self._seconds_left = ALL_REGEXES_SECONDS

    def search(self, regexes: RegexSet, texts: Sequence[Code]) -> dict[int, str]:
        """For each way that matches one of the texts, its first match."""
        matches = {}
        for index, way, pattern in regexes.that_could_match(texts):
            match = self._first_match(way, pattern, texts)
            if match is not None:
                matches[index] = match
        return matches

    def _first_match(self, way: str, pattern: Pattern, texts: Sequence[Code]) -> str | None:
        for code in texts:
            if self._seconds_left <= 0:
                cause = (
                    f"regexes had used their {ALL_REGEXES_SECONDS * 1000:g} ms, so its was not run"
                )
                self.faults.append(Fault(f"{cause}; `ways lint` finds the slow ones", way))
                return None
            # This thread's CPU time, so that a busy machine changes no decision.
            started = time.thread_time()
            try:
                match = _outside_quotes(pattern, code)
            except TimeoutError:
                cause = f"regex `{pattern.source}` ran past {time_limit(code.text) * 1000:.0f} ms"
                self.faults.append(Fault(f"{cause} and counts as no match; simplify it", way))
                return None
            finally:
                self._seconds_left -= time.thread_time() - started
            if match is not None:
                return match
        return None


def _outside_quotes(pattern: Pattern, code: Code) -> str | None:
    """A match may reach into quoted text, which is a command's argument, but not begin there."""
    found = pattern.search(code.text)
    while found:
        quoted = _QUOTED_TEXT.match(code.masked, found.start())
        if not quoted:
            return found[0]
        found = pattern.search(code.text, quoted.end())
    return None
