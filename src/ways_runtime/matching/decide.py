"""From each way's evidence to its fate, the order of those that fire, and when a check speaks."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from ways_runtime.embedding.encoder import Floats
from ways_runtime.library.way import Way, ancestors, tree_order
from ways_runtime.matching.decision import Candidate
from ways_runtime.matching.late import LateVerdicts
from ways_runtime.settings import Settings

LATE_CHANNEL = "semantic:late-interaction:en"


@dataclass(frozen=True)
class Thresholds:
    """The probabilities that a way must reach."""

    fire: float
    boosted: float
    keyword_floor: float
    near_miss_margin: float
    scales: Floats | None = None
    """For each way, what `fire` and `boosted` are multiplied by."""

    def for_way(self, index: int) -> Self:
        if self.scales is None:
            return self
        scale = float(self.scales[index])
        return replace(self, fire=self.fire * scale, boosted=self.boosted * scale, scales=None)

    @classmethod
    def of(cls, settings: Settings) -> Self:
        fire = settings.semantic_fire_probability
        boosted = max(fire * settings.parent_threshold_multiplier, settings.parent_boost_floor)
        return cls(fire, boosted, settings.keyword_floor_probability, settings.near_miss_margin)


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
    explain: Callable[[Candidate, int], Candidate] | None = None
    """Adds the rule's reasons to the candidate of the way with this index."""


def decide(
    evidence: Evidence,
    thresholds: Thresholds,
    shown: Collection[str] = (),
    lists_from: float | None = None,
) -> list[Candidate]:
    """`shown` are the ways that this agent already has, whose children get a boost.

    With `lists_from`, less likely ways that cannot come close are left out. That changes no fire,
    and keeps a scan's cost from growing with the library.
    """
    indexes: Iterable[int] = range(len(evidence.ways))
    if lists_from is not None:
        indexes = _contenders(evidence, thresholds, lists_from)
    fired: dict[str, Candidate] = {}
    others = []
    for index in sorted(indexes, key=lambda index: tree_order(evidence.ways[index].id)):
        candidate = _candidate(evidence, index, thresholds.for_way(index), shown, fired)
        if candidate.fired:
            fired[candidate.way] = candidate
        else:
            others.append(candidate)
    return [*showing_order(fired.values()), *sorted(others, key=_closest_first)]


def _contenders(evidence: Evidence, thresholds: Thresholds, lists_from: float) -> Iterable[int]:
    scales = 1 if thresholds.scales is None else thresholds.scales
    lowest = min(thresholds.fire, thresholds.boosted) * scales - thresholds.near_miss_margin
    indexes = {*evidence.hits, *(evidence.late.admitted if evidence.late else ())}
    for probabilities in evidence.probabilities.values():
        indexes.update(np.flatnonzero(probabilities >= np.minimum(lowest, lists_from)).tolist())
    return indexes


def _candidate(
    evidence: Evidence,
    index: int,
    thresholds: Thresholds,
    shown: Collection[str],
    fired: Collection[str],
) -> Candidate:
    way, hit = evidence.ways[index], evidence.hits.get(index)
    by_channel = {
        channel: float(probabilities[index])
        for channel, probabilities in evidence.probabilities.items()
        if not math.isnan(probabilities[index])
    }
    probability = max(by_channel.values(), default=None)
    has_shown_parent = any(parent in shown for parent in ancestors(way.id))
    fired_parents = tuple(parent for parent in ancestors(way.id) if parent in fired)
    threshold = thresholds.fire
    if not evidence.late and (has_shown_parent or fired_parents):
        threshold = thresholds.boosted

    candidate = Candidate(
        way=way.id,
        source=str(way.source),
        outcome="below-threshold",
        score=probability,
        probability=probability,
        threshold=None if probability is None else threshold,
        matched=hit.text if hit else None,
    )
    if evidence.explain and probability is not None:
        candidate = evidence.explain(candidate, index)
    if evidence.late:
        candidate = _with_late_verdict(candidate, evidence.late, index)

    if hit and _clears_floor(hit, probability, evidence, index, thresholds):
        return replace(candidate, outcome="fired", channel=hit.channel, score=None)
    if candidate.fired:
        return replace(candidate, channel=LATE_CHANNEL)
    if not evidence.late and probability is not None and probability >= threshold:
        channel, score = next(item for item in by_channel.items() if item[1] >= threshold)
        if probability < thresholds.fire and not has_shown_parent:
            candidate = replace(candidate, boosted_by=fired_parents)
        return replace(candidate, outcome="fired", channel=channel, score=score)
    if hit:
        return replace(candidate, outcome="keyword-gated")
    nearly = threshold - thresholds.near_miss_margin
    if any(nearly <= value < threshold for value in by_channel.values()):
        return replace(candidate, outcome="near-miss")
    return candidate


def _with_late_verdict(candidate: Candidate, late: LateVerdicts, index: int) -> Candidate:
    if math.isnan(late.peak[index]):
        return replace(candidate, outcome=late.outcome(index))
    share = float(late.share[index])
    return replace(
        candidate,
        outcome=late.outcome(index),
        score=share,
        peak=float(late.peak[index]),
        share=share,
        confirm=late.confirm.get(index),
        won_chunk=late.won_chunk(index),
    )


def _clears_floor(
    hit: Hit, probability: float | None, evidence: Evidence, index: int, thresholds: Thresholds
) -> bool:
    """With no calibrated signal to veto it, a keyword stands."""
    if not hit.needs_floor or probability is None or probability >= thresholds.keyword_floor:
        return True
    return any(alone[index] >= thresholds.keyword_floor for alone in evidence.without_response)


def _closest_first(candidate: Candidate) -> tuple[bool, float, str]:
    also_ran = candidate.outcome in ("not-admitted", "below-threshold")
    return also_ran, -(candidate.peak or candidate.probability or 0), candidate.way


_Rank = tuple[int, float]


def showing_order(fired: Iterable[Candidate]) -> list[Candidate]:
    """Parents before their children, with each subtree placed by its best hit."""
    by_id = {candidate.way: candidate for candidate in fired}
    lineage = {way: [way, *(up for up in ancestors(way) if up in by_id)][::-1] for way in by_id}
    best: dict[str, _Rank] = {}
    for way, candidate in by_id.items():
        for top in lineage[way]:
            best[top] = min(_rank(candidate), best.get(top, _rank(candidate)))
    return sorted(by_id.values(), key=lambda hit: [(best[top], top) for top in lineage[hit.way]])


def _rank(candidate: Candidate) -> _Rank:
    """Regex hits first, and of those the longer match, which is the more specific."""
    if candidate.score is None:
        return 0, -len(candidate.matched or "")
    return 1, -candidate.score


REGEX_MATCH = 3.0
_FARTHEST = 30
_ANCHOR_DISTANCE = 5


def check_distance(scans_since_shown: int | None) -> int:
    if scans_since_shown is None:
        return _FARTHEST
    return min(scans_since_shown, _FARTHEST)


def check_score(match: float, distance: int, earlier_fires: int) -> float:
    """A check speaks sooner the longer ago its way was shown, and less each time."""
    return match * (1 + math.log(distance + 1)) / (earlier_fires + 1)


def needs_anchor(distance: int) -> bool:
    return distance >= _ANCHOR_DISTANCE
