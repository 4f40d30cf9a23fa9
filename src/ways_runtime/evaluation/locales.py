"""The locale audit: does each translated alias still point at its own way?"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ways_runtime.embedding.encoder import Floats
from ways_runtime.embedding.stacks import Stack
from ways_runtime.library.way import Way


@dataclass(frozen=True)
class LocaleFloors:
    min_fidelity: float = 0.60
    min_discrimination: float = 0.03


@dataclass(frozen=True)
class LocaleScore:
    way: str
    lang: str
    fidelity: float
    """The alias's cosine to its way's English anchor."""
    discrimination: float | None
    """Fidelity, less the best cosine to another way's alias. None in a library of one way."""
    confused_with: str | None
    flags: tuple[str, ...]


def audit_locales(
    ways: list[Way], aliases: Mapping[str, Floats], floors: LocaleFloors
) -> list[LocaleScore]:
    """`aliases` holds each way's multilingual vectors by id, the anchor first. Worst first."""
    corpus = Stack([aliases[way.id] for way in ways])
    scores = []
    for position, way in enumerate(ways):
        anchor, translations = aliases[way.id][0], aliases[way.id][1:]
        cosines = corpus.cosines(translations)
        cosines[:, position] = -np.inf
        for alias, vector, others in zip(way.locales, translations, cosines, strict=True):
            fidelity = round(float(vector @ anchor), 4)
            rival = ways[int(others.argmax())].id if len(ways) > 1 else None
            gap = round(fidelity - float(others.max()), 4) if rival else None
            low = {
                "fidelity": fidelity < floors.min_fidelity,
                "discrimination": gap is not None and gap < floors.min_discrimination,
            }
            flags = tuple(name for name, is_low in low.items() if is_low)
            scores.append(LocaleScore(way.id, alias.lang, fidelity, gap, rival, flags))
    return sorted(scores, key=lambda score: (not score.flags, score.discrimination or 0))


def by_language(scores: list[LocaleScore]) -> dict[str, dict[str, float]]:
    summary: dict[str, dict[str, float]] = {}
    for lang in sorted({score.lang for score in scores}):
        in_language = [score for score in scores if score.lang == lang]
        summary[lang] = {
            "aliases": len(in_language),
            "flagged": sum(bool(score.flags) for score in in_language),
            "mean_fidelity": round(
                sum(score.fidelity for score in in_language) / len(in_language), 4
            ),
        }
    return summary
