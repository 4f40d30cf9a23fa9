"""The ways in play for one kind of agent, with what is costly to prepare for them."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ways_runtime.library.examples import same_words
from ways_runtime.library.way import POSTCHECK, Triggers, Way
from ways_runtime.matching.overlap import Overlap, TermCounts
from ways_runtime.registry import OWN_FORMAT
from ways_runtime.scan.regexes import Entry, RegexSet, Slow


class InPlay:
    def __init__(self, enabled: Sequence[Way], columns: Sequence[int]) -> None:
        self.columns = np.array(columns, np.intp)
        """Where each way stands among all the enabled ones, whose vectors are stacked once."""
        self.ways = [enabled[column] for column in columns]
        self.by_id = {way.id: way for way in self.ways}
        self.with_state = [index for index, way in enumerate(self.ways) if way.state]
        self.with_check = [index for index, way in enumerate(self.ways) if way.check]
        self.with_postcheck = [way for way in self.ways if way.scripts and way.script(POSTCHECK)]
        self.watch_tools = any(own.tools for way in self.ways for own in way.all_triggers)
        self.is_foreign = np.array([way.format != OWN_FORMAT for way in self.ways], bool)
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
    def english_aliases(self) -> Overlap:
        return self._alias_overlap([_heading(way) for way in self.ways])

    @cached_property
    def all_aliases(self) -> Overlap:
        return self._alias_overlap([f"{_heading(way)} {_locales(way)}" for way in self.ways])

    @cached_property
    def bodies(self) -> Overlap:
        return Overlap([TermCounts.of(_heading(way), way.body) for way in self.ways])

    @cached_property
    def bodies_and_locales(self) -> Overlap:
        return Overlap([TermCounts.of(_heading(way), _locales(way), way.body) for way in self.ways])

    @cached_property
    def examples(self) -> Overlap:
        prompts = ([own.prompt for own in way.examples if own.fires] for way in self.ways)
        return Overlap([TermCounts.of(*own) for own in prompts])

    @cached_property
    def by_example(self) -> dict[str, list[tuple[int, bool]]]:
        """For an example's words, each way that has it, and whether it should fire."""
        owners: dict[str, list[tuple[int, bool]]] = {}
        for index, way in enumerate(self.ways):
            for example in way.examples:
                owners.setdefault(same_words(example.text), []).append((index, example.fires))
        return owners

    def _alias_overlap(self, headings: list[str]) -> Overlap:
        """Aliases are too short to tell which words are common, so the bodies help to."""
        whole = [TermCounts.of(own, way.body) for own, way in zip(headings, self.ways, strict=True)]
        return Overlap(list(map(TermCounts.of, headings)), background=whole)


def _heading(way: Way) -> str:
    return f"{way.description} {way.vocabulary} {way.id.rpartition('/')[2]}"


def _locales(way: Way) -> str:
    return " ".join(alias.text for alias in way.locales)
