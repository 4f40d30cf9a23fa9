"""Running many ways' regexes over a text, within the limits."""

import time
from collections.abc import Callable, Sequence

from ways_runtime.library.needles import haystack
from ways_runtime.library.pattern import Pattern
from ways_runtime.library.way import Way
from ways_runtime.limits import ALL_REGEXES_SECONDS, REGEX_SECONDS
from ways_runtime.scan.situation import Fault, Situation


class RegexSet:
    def __init__(self, ways: Sequence[Way], pattern_of: Callable[[Way], Pattern | None]) -> None:
        self._patterns = {
            index: (way.id, pattern)
            for index, way in enumerate(ways)
            if (pattern := pattern_of(way))
        }
        self._by_needle: dict[str, list[int]] = {}
        for index, (_, pattern) in self._patterns.items():
            # The empty needle is in every text.
            for needle in pattern.needles or ("",):
                self._by_needle.setdefault(needle, []).append(index)

    def search(self, texts: Sequence[str], situation: Situation) -> dict[int, str]:
        """For each way that matches one of the texts, its first match."""
        folded = haystack("\n".join(texts))
        present = filter(folded.__contains__, self._by_needle)
        matches = {}
        for index in sorted({index for needle in present for index in self._by_needle[needle]}):
            way, pattern = self._patterns[index]
            if (match := _first_match(way, pattern, texts, situation)) is not None:
                matches[index] = match
        return matches


def _first_match(
    way: str, pattern: Pattern, texts: Sequence[str], situation: Situation
) -> str | None:
    for text in texts:
        if situation.regex_seconds <= 0:
            cause = f"regexes had used their {ALL_REGEXES_SECONDS * 1000:g} ms, so its was not run"
            situation.faults.append(Fault(f"{cause}; `ways lint` finds the slow ones", way))
            return None
        # This thread's CPU time, so that a busy machine changes no decision.
        started = time.thread_time()
        try:
            if (match := pattern.search(text)) is not None:
                return match
        except TimeoutError:
            cause = f"regex `{pattern.source}` ran past {REGEX_SECONDS * 1000:g} ms"
            situation.faults.append(Fault(f"{cause} and counts as no match; simplify it", way))
            return None
        finally:
            situation.regex_seconds -= time.thread_time() - started
    return None
