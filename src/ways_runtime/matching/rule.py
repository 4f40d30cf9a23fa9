"""Deciding each way: regex first, then the semantic channel, then how it fell short."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from ways_runtime.bundle.encoder import Floats
from ways_runtime.library.way import Way, ancestors, tree_order
from ways_runtime.matching.decision import Candidate, Outcome
from ways_runtime.matching.late import LateVerdicts
from ways_runtime.matching.order import showing_order
from ways_runtime.settings import Settings

LATE_CHANNEL = "semantic:late-interaction:en"


@dataclass(frozen=True)
class Bars:
    """The probabilities that a way must reach."""

    fire: float
    boosted: float
    keyword_floor: float
    near_miss_margin: float

    @classmethod
    def reference(cls, settings: Settings) -> Self:
        fire = settings.semantic_fire_probability
        boosted = max(fire * settings.parent_threshold_multiplier, settings.parent_boost_floor)
        return cls(fire, boosted, settings.keyword_floor_probability, settings.near_miss_margin)

    @classmethod
    def fitted(cls, settings: Settings, threshold: float) -> Self:
        """A boost lowers this threshold in the proportion that it lowers the reference's.

        A keyword is one of the fitted rule's features, so no floor lets it fire by itself.
        """
        reference = cls.reference(settings)
        boost = reference.boosted / reference.fire if reference.boosted < reference.fire else 1
        return cls(threshold, threshold * boost, math.inf, settings.near_miss_margin)


@dataclass(frozen=True)
class Hit:
    """A regex match."""

    channel: str
    text: str
    needs_floor: bool = False


@dataclass(frozen=True)
class Evidence:
    """All that is known of the ways in play. Arrays hold NaN for a way that has no vector."""

    ways: Sequence[Way]
    hits: Mapping[int, Hit]
    probabilities: Mapping[str, Floats] = field(default_factory=dict)
    """By the channel that would fire on them, in order of precedence."""
    without_response: Iterable[Floats] = ()
    """Probabilities of the prompt alone, which the keyword floor also accepts."""
    late: LateVerdicts | None = None
    won_chunk: Callable[[int], str] | None = None
    contributions: Callable[[int], Mapping[str, float]] | None = None


def decide(
    evidence: Evidence, bars: Bars, shown: Collection[str] = (), *, everyone: bool = True
) -> list[Candidate]:
    """`shown` are the ways that this agent already has, whose children get a boost.

    Without `everyone`, ways that cannot come close are left out. That changes no fire, and keeps
    a scan's cost from growing with the library.
    """
    indexes = range(len(evidence.ways)) if everyone else _contenders(evidence, bars)
    fired: dict[str, Candidate] = {}
    others = []
    for index in sorted(indexes, key=lambda index: tree_order(evidence.ways[index].id)):
        candidate = _candidate(evidence, index, bars, shown, fired)
        if candidate.fired:
            fired[candidate.way] = candidate
        else:
            others.append(candidate)
    return [*showing_order(fired.values()), *sorted(others, key=_closest_first)]


def _contenders(evidence: Evidence, bars: Bars) -> Iterable[int]:
    lowest = min(bars.fire, bars.boosted) - bars.near_miss_margin
    indexes = {*evidence.hits, *(evidence.late.admitted if evidence.late else ())}
    for probabilities in evidence.probabilities.values():
        indexes.update(np.flatnonzero(probabilities >= lowest).tolist())
    return indexes


def _candidate(
    evidence: Evidence, index: int, bars: Bars, shown: Collection[str], fired: Collection[str]
) -> Candidate:
    way, late, hit = evidence.ways[index], evidence.late, evidence.hits.get(index)
    by_channel = {
        channel: value
        for channel, probabilities in evidence.probabilities.items()
        if (value := _known(probabilities[index])) is not None
    }
    probability = max(by_channel.values(), default=None)
    has_shown_parent = any(parent in shown for parent in ancestors(way.id))
    fired_parents = tuple(parent for parent in ancestors(way.id) if parent in fired)
    bar = bars.boosted if not late and (has_shown_parent or fired_parents) else bars.fire
    peak = _known(late.peak[index]) if late else None
    share = float(late.share[index]) if late and peak is not None else None

    channel, score, boosted_by = None, share if late else probability, tuple[str, ...]()
    if hit and _clears_floor(hit, probability, evidence, index, bars):
        channel, score = hit.channel, None
    elif late:
        channel = LATE_CHANNEL if late.outcome(index) == "fired" else None
    elif probability is not None and probability >= bar:
        channel, score = next(item for item in by_channel.items() if item[1] >= bar)
        if probability < bars.fire and not has_shown_parent:
            boosted_by = fired_parents

    outcome: Outcome
    if channel:
        outcome = "fired"
    elif hit:
        outcome = "keyword-gated"
    elif any(bar - bars.near_miss_margin <= value < bar for value in by_channel.values()):
        outcome = "near-miss"
    else:
        outcome = late.outcome(index) if late else "below-threshold"

    scored = peak is not None or probability is not None
    won_chunk = late.won_chunk if late else evidence.won_chunk
    return Candidate(
        way=way.id,
        source=str(way.source),
        outcome=outcome,
        channel=channel,
        score=score,
        probability=probability,
        peak=peak,
        share=share,
        confirm=late.confirm.get(index) if late else None,
        won_chunk=won_chunk(index) if won_chunk and scored else None,
        threshold=None if probability is None else bar,
        matched=hit.text if hit else None,
        boosted_by=boosted_by,
        contributions=evidence.contributions(index) if evidence.contributions and scored else None,
    )


def _clears_floor(
    hit: Hit, probability: float | None, evidence: Evidence, index: int, bars: Bars
) -> bool:
    """With no calibrated signal to veto it, a keyword stands."""
    if not hit.needs_floor or probability is None or probability >= bars.keyword_floor:
        return True
    return any(alone[index] >= bars.keyword_floor for alone in evidence.without_response)


def _known(value: float) -> float | None:
    return None if math.isnan(value) else float(value)


def _closest_first(candidate: Candidate) -> tuple[bool, float, str]:
    also_ran = candidate.outcome in ("not-admitted", "below-threshold")
    return also_ran, -(candidate.peak or candidate.probability or 0), candidate.way
