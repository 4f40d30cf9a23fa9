"""The order in which fired ways are shown, which decides who gets the budget."""

from collections.abc import Iterable

from ways_runtime.library.way import ancestors
from ways_runtime.matching.decision import Candidate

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
