"""The ways in play for one kind of agent, with what is costly to prepare for them."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ways_runtime.library.examples import same_words
from ways_runtime.library.pattern import Pattern, haystack
from ways_runtime.library.way import POSTCHECK, Triggers, Way
from ways_runtime.registry import OWN_FORMAT
from ways_runtime.text.overlap import Overlap, TermCounts
from ways_runtime.text.shell import Code

# One correction must not raise the threshold of a way that had no examples.
_FEW_EXAMPLES = 8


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


class InPlay:
    def __init__(self, enabled: Sequence[Way], columns: Sequence[int]) -> None:
        self.columns = np.array(columns, np.intp)
        """Where each way stands among all the enabled ones, whose vectors are stacked once."""
        self.ways = [enabled[column] for column in columns]
        self.by_id = {way.id: way for way in self.ways}
        self.with_state = [index for index, way in enumerate(self.ways) if way.state]
        self.with_check = [index for index, way in enumerate(self.ways) if way.check]
        self.with_postcheck = [way for way in self.ways if way.scripts and way.script(POSTCHECK)]
        self.watch_tools = any(triggers.tools for way in self.ways for triggers in way.all_triggers)
        self.watch_finished_tools = any(way.triggers.finished_tools for way in self.ways)
        self.layers = list(dict.fromkeys(way.root.layer for way in self.ways))
        self.of_other_tools = np.array([way.format != OWN_FORMAT for way in self.ways], float)
        self.goes_first = np.array([not way.is_bundled for way in self.ways], bool)
        """The project's and the user's ways, which are scored as if the bundle's were absent."""
        if self.goes_first.all():
            self.goes_first[:] = False
        self.slow = Slow()
        self._regexes: dict[tuple[str, bool, bool], RegexSet] = {}

    def triggers(self, index: int, *, of_checks: bool) -> Triggers:
        way = self.ways[index]
        if not of_checks:
            return way.triggers
        return way.check.triggers if way.check else Triggers()

    def regexes(self, key: str, *, strict: bool = False, of_checks: bool = False) -> RegexSet:
        """The ways' or their checks' regexes under one frontmatter key."""
        if (key, strict, of_checks) not in self._regexes:
            entries = {}
            for index in self.with_check if of_checks else range(len(self.ways)):
                triggers = self.triggers(index, of_checks=of_checks)
                pattern = getattr(triggers, key)
                if pattern and (key != "pattern" or triggers.strict == strict):
                    entries[index] = Entry(self.ways[index], pattern)
            self._regexes[key, strict, of_checks] = RegexSet(entries)
        return self._regexes[key, strict, of_checks]

    @cached_property
    def kinds(self) -> NDArray[np.intp]:
        """0 for a way with enough examples to go by, 1 for one without, and 2 for a skill."""
        kinds = (2 if way.skill else len(way.examples) < _FEW_EXAMPLES for way in self.ways)
        return np.fromiter(kinds, np.intp)

    @cached_property
    def bodies(self) -> "Wording":
        return Wording([way.terms for way in self.ways], self.goes_first)

    @cached_property
    def bodies_and_locales(self) -> "Wording":
        return Wording([way.terms_with_locales for way in self.ways], self.goes_first)

    @cached_property
    def examples(self) -> "Wording":
        return Wording([way.example_terms for way in self.ways], self.goes_first)

    @cached_property
    def by_example(self) -> dict[str, list[tuple[int, bool]]]:
        """For an example's words, each way that has it, and whether it should fire."""
        owners: dict[str, list[tuple[int, bool]]] = {}
        for index, way in enumerate(self.ways):
            for example in way.examples:
                owners.setdefault(same_words(example.text), []).append((index, example.fires))
        return owners


class Wording(Overlap):
    """A bundle's ways do not make the words of a team's own seem more common."""

    def __init__(self, ways: Sequence[TermCounts], goes_first: NDArray[np.bool_]) -> None:
        super().__init__(ways)
        self._places = np.flatnonzero(goes_first)
        self._apart = Overlap([ways[place] for place in self._places.tolist()])

    def scores(self, wanted: Collection[str]) -> NDArray[np.float64]:
        scores = super().scores(wanted)
        if len(self._places):
            scores[self._places] = self._apart.scores(wanted)
        return scores
