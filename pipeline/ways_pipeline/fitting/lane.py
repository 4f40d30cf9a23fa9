"""Fitting the rule for one lane, on this library and on the held-out practice libraries."""

import random
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from ways_pipeline import paths
from ways_pipeline.fitting import selection
from ways_pipeline.fitting.heads import Acts, fit_acts
from ways_pipeline.fitting.samples import ALL, Sample, Sampler
from ways_pipeline.fitting.weights import Affinity, Pairs, fit_affinity, fit_scorer, pairs_of
from ways_pipeline.fitting.wordings import reworded_turns
from ways_pipeline.libraries import (
    HELD_OUT,
    SKILLS,
    LabelledLibrary,
    practice_library,
    starter_turns,
    turn_key,
)
from ways_pipeline.params import FitRuleParams
from ways_runtime.bundle.bundle import Bundle
from ways_runtime.bundle.numbers import (
    COMMAND_FEATURES,
    FEATURES,
    SECOND_LOOK_FEATURES,
    SIMILARITIES,
    FittedNumbers,
    Scorer,
)
from ways_runtime.embedding.encoder import ENGLISH, MULTILINGUAL_LANES, TUNED
from ways_runtime.library.labels import Turn
from ways_runtime.matching.acts import ActReader
from ways_runtime.matching.query import Query
from ways_runtime.settings import READ_ONLY_COMMANDS

# Real libraries are mixed, so in one round each way keeps a number of examples drawn from these.
_MIXED = (0, 0, 0, 2, 4, 8, ALL, ALL)
_CURVE = (0, 1, 2, 4, 8, 16)
_SMALL_LIBRARY = 5
# A lane that seldom reads English takes one English turn in this many, which is also quicker.
_ONE_IN = 4


class LaneFit:
    def __init__(self, bundle: Bundle, lane: str) -> None:
        self._bundle = bundle
        self._lane = lane
        self._is_main = lane == (TUNED if TUNED in bundle.lanes else ENGLISH)
        record = paths.tuned_on(paths.encoder(lane))
        self._tuned_on = set(record.read_text().split()) if record.exists() else set()

    def acts(self) -> Acts:
        turns = list(filter(self._reads, starter_turns()))
        reworded = list(filter(self._reads, reworded_turns()))
        return fit_acts(self._lane, turns, reworded, self._bundle.manifest.text)

    def fit(
        self, library: LabelledLibrary, params: FitRuleParams
    ) -> tuple[FittedNumbers, dict[str, Any]]:
        """The numbers, and what the report says of them."""
        heads, usual_fault = self.acts()
        acts = ActReader(heads, usual_fault)
        ours = self._sampler(library, acts)
        held_out = [self._sampler(practice_library(name), acts) for name in HELD_OUT]
        # The encoder knows this library's ways, so only the others can show a way with no examples.
        samples = ours.samples("this library", ours.ways, ours.turns)
        samples += [sample for sampler in held_out for sample in _rounds(sampler)]
        if self._is_main:
            skills = self._sampler(practice_library(SKILLS), acts)
            samples += skills.samples("skills", skills.ways, skills.turns)
        prompts = [sample for sample in samples if sample.turn.surface != "bash"]
        commands = [sample for sample in samples if sample.turn.surface == "bash"]
        with_next = [sample for sample in prompts if sample.comparison.texts.next]

        affinity = fit_affinity(_of_split(prompts, "train"), SIMILARITIES)
        for_prompts, train, validation = _scorer(prompts, affinity, FEATURES, params)
        for_commands = _scorer(commands, affinity, COMMAND_FEATURES, params)[0]
        # With no turn that has a `next`, the second look decides as the first did.
        unused = dict.fromkeys(SECOND_LOOK_FEATURES, 0.0)
        second_look = replace(for_prompts, weights={**unused, **for_prompts.weights})
        if len({sample.turn.split for sample in with_next}) > 1:
            second_look = _scorer(with_next, affinity, SECOND_LOOK_FEATURES, params)[0]
        numbers = FittedNumbers(
            affinity.weights,
            affinity.rival,
            round(max(sampler.crowding() for sampler in (ours, *held_out)), 3),
            heads,
            usual_fault,
            params.thresholds.for_the_rule,
            for_prompts,
            second_look,
            for_commands,
        )
        summary: dict[str, Any] = {
            "training_turns": len({turn_key(s.turn) for s in _of_split(samples, "train")})
        }
        if self._is_main:
            large = pairs_of(_in_a_large_library(held_out[1], library), affinity, FEATURES, params)
            summary["reliability"] = selection.reliability_by_group(for_prompts, validation)
            summary["reliability"] |= selection.reliability_by_group(for_prompts, large)
            summary["ablation"] = selection.ablate(train, validation, params)
            summary["by_examples"] = [_by_examples(n, held_out, affinity) for n in _CURVE]
        return numbers, summary

    def _sampler(self, library: LabelledLibrary, acts: ActReader) -> Sampler:
        turns = [turn for turn in library.turns if turn.split != "test" and self._serves(turn)]
        return Sampler(self._bundle, self._lane, acts, replace(library, turns=turns))

    def _serves(self, turn: Turn) -> bool:
        """An encoder is sure of the turns that it was tuned on, so a fit would overtrust it."""
        return turn_key(turn) not in self._tuned_on and self._reads(turn)

    def _reads(self, turn: Turn) -> bool:
        if turn.surface == "file":
            return False
        if turn.lang != "en":
            return self._lane in MULTILINGUAL_LANES
        if not self._is_main and int(turn_key(turn), 16) // 16 % _ONE_IN:
            return False
        return not Query.of_turn(turn).only_looks(READ_ONLY_COMMANDS)


def _rounds(sampler: Sampler) -> list[Sample]:
    kept_by_group: dict[str, Callable[[], int]] = {
        "with examples": lambda: ALL,
        "with none": lambda: 0,
        "mixed": partial(random.Random(0).choice, _MIXED),
    }
    samples = sampler.in_small_libraries(f"{_SMALL_LIBRARY} ways", _SMALL_LIBRARY)
    for group, kept in kept_by_group.items():
        samples += sampler.samples(group, sampler.with_examples(kept), sampler.turns)
    return samples


def _in_a_large_library(sampler: Sampler, ours: LabelledLibrary) -> list[Sample]:
    """The everyday library, among ways on other subjects. Any fire of those counts as wrong."""
    names = ("company", "engineering", "professions", "consultant", SKILLS)
    others = [
        replace(way, id=f"{library.name}/{way.id}", examples=())
        for library in (ours, *map(practice_library, names))
        for way in library.ways
        if way.embeddable
    ]
    ways = [*sampler.with_examples(lambda: 0), *others]
    turns = [t for t in sampler.turns if t.split == "validation" and t.surface != "bash"]
    return sampler.samples(f"{len(ways)} ways", ways, turns)


def _of_split(samples: Sequence[Sample], split: str) -> list[Sample]:
    return [sample for sample in samples if sample.turn.split == split]


def _scorer(
    samples: Sequence[Sample], affinity: Affinity, names: Sequence[str], params: FitRuleParams
) -> tuple[Scorer, Pairs, Pairs]:
    """With the training and validation pairs that it was made from."""
    train, validation = (
        pairs_of(_of_split(samples, split), affinity, names, params)
        for split in ("train", "validation")
    )
    return fit_scorer(train, names, params), train, validation


def _by_examples(count: int, samplers: Sequence[Sampler], affinity: Affinity) -> dict[str, float]:
    samples = []
    for sampler in samplers:
        turns = [t for t in sampler.turns if t.split == "validation" and len(t.expect) == 1]
        samples += sampler.samples("", sampler.with_examples(lambda: count), turns)
    return {"examples": count, **selection.ranked_first(samples, affinity)}
