"""What changes between two versions of a library."""

from collections.abc import Sequence
from dataclasses import dataclass

from ways_runtime.bundle.bundle import way_record
from ways_runtime.evaluation.results import Result
from ways_runtime.library.way import Way


@dataclass(frozen=True)
class ChangedDecision:
    prompt: str
    gained: Sequence[str]
    lost: Sequence[str]
    verdict: str
    characters: int
    """How many more are injected."""


def changed_ways(old: Sequence[Way], new: Sequence[Way]) -> dict[str, list[str]]:
    before, after = ({way.id: way_record(way) for way in ways} for ways in (old, new))
    return {
        "added": sorted(after.keys() - before.keys()),
        "changed": sorted(way for way in before.keys() & after.keys() if before[way] != after[way]),
        "removed": sorted(before.keys() - after.keys()),
    }


def changed_decisions(old: Sequence[Result], new: Sequence[Result]) -> list[ChangedDecision]:
    """The two are of the same turns. Those that got worse come first."""
    changes = []
    for before, after in zip(old, new, strict=True):
        was, now = set(before.decision.fired), set(after.decision.fired)
        if was != now:
            changes.append(
                ChangedDecision(
                    prompt=after.turn.command or after.turn.prompt,
                    gained=sorted(now - was),
                    lost=sorted(was - now),
                    verdict=_verdict(before, after),
                    characters=after.characters - before.characters,
                )
            )
    return sorted(changes, key=lambda change: ("worse", "level", "better").index(change.verdict))


def _verdict(before: Result, after: Result) -> str:
    more_errors = len(after.missed + after.wrong) - len(before.missed + before.wrong)
    if more_errors > 0:
        return "worse"
    if more_errors < 0:
        return "better"
    return "level"
