"""How well the sections that are offered meet turns' needs, which are labelled by their lines."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ways_runtime.delivery.render import POINTERS_HEADING, pointer_to, quotation
from ways_runtime.embedding.encoder import Floats
from ways_runtime.evaluation.figures import Bootstrap
from ways_runtime.library.documents.sections import Section
from ways_runtime.library.labels import Lines, Turn
from ways_runtime.library.way import Way
from ways_runtime.matching.decision import Candidate

# Each figure, as the count that it divides and the count that it divides by.
_RATIOS = {
    "given": ("given", "needs"),
    "precision": ("good", "whole"),
    "reached": ("reached", "needs"),
    "quiet": ("quiet", "steering"),
    "pointers_per_turn": ("pointers", "turns"),
    "characters_per_turn": ("characters", "turns"),
}
FIGURES = tuple(_RATIOS)
Counts = dict[str, int]


def overlaps(section: Section, passages: Sequence[Lines]) -> bool:
    first, last = section.lines
    return any(p.path == section.file and p.first <= last and first <= p.last for p in passages)


def count(turn: Turn, candidates: Sequence[Candidate], by_id: Mapping[str, Way]) -> Counts:
    offered = [(c, way) for c in candidates if isinstance(way := by_id[c.way], Section)]
    whole = [section for candidate, section in offered if candidate.fired]
    pointed = {s.id: (s, c.won_chunk or "") for c, s in offered if c.outcome == "pointed"}
    reached = [*whole, *(section for section, _ in pointed.values())]
    harmless = [*turn.allowed_lines, *(lines for need in turn.needs for lines in need)]
    texts = [*map(quotation, whole), *(pointer_to(*pointer) for pointer in pointed.values())]
    return {
        "turns": 1,
        "needs": len(turn.needs),
        "given": sum(any(overlaps(s, need) for s in whole) for need in turn.needs),
        "reached": sum(any(overlaps(s, need) for s in reached) for need in turn.needs),
        "whole": len(whole),
        "good": sum(overlaps(section, harmless) for section in whole),
        "pointers": len(pointed),
        "steering": turn.kind == "steering",
        "quiet": turn.kind == "steering" and not reached,
        "characters": sum(len(text) + 1 for text in texts) + len(POINTERS_HEADING) * bool(pointed),
    }


def section_figures(counts: Sequence[Counts], bootstrap: Bootstrap) -> dict[str, Any]:
    """None for a figure with nothing to divide by."""
    weights = bootstrap.weights(len(counts))

    def column(name: str) -> Floats:
        return np.array([of_turn[name] for of_turn in counts], float)

    summary: dict[str, Any] = {"turns": len(counts), "intervals": {}}
    for name, (above, below) in _RATIOS.items():
        total = column(below).sum()
        summary[name] = round(float(column(above).sum() / total), 4) if total else None
        with np.errstate(invalid="ignore", divide="ignore"):
            resampled = (weights @ column(above)) / (weights @ column(below))
        summary["intervals"][name] = bootstrap.interval(resampled)
    return summary
