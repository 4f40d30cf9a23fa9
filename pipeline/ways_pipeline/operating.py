"""How a rule does as its threshold moves, and whether its probabilities mean what they say."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ways_runtime.embedding.encoder import Floats
from ways_runtime.evaluation.figures import COUNTS, figures
from ways_runtime.evaluation.results import tally
from ways_runtime.library.labels import Turn

THRESHOLDS: list[float] = np.arange(0.06, 0.97, 0.02).round(2).tolist()
# Nearly all pairs of a turn and a way lie below the first edge, and would say nothing.
_BIN_EDGES = (THRESHOLDS[0], 0.2, 0.4, 0.6, 0.8)


def figures_by_threshold(
    turns: Sequence[Turn], likely: Sequence[Mapping[str, float]]
) -> dict[float, dict[str, float | None]]:
    """`likely` has each turn's likeliest ways, with their probabilities."""
    totals = np.zeros((len(THRESHOLDS), COUNTS))
    for turn, of_turn in zip(turns, likely, strict=True):
        ranked = sorted(of_turn, key=lambda way: -of_turn[way])
        by_count = tally([turn] * (len(ranked) + 1), [ranked[:n] for n in range(len(ranked) + 1)])
        totals += by_count[np.less_equal.outer(THRESHOLDS, list(of_turn.values())).sum(axis=1)]
    return {
        threshold: figures(row[None]) for threshold, row in zip(THRESHOLDS, totals, strict=True)
    }


def reliability_of(probabilities: Floats, labels: NDArray[np.bool_]) -> list[dict[str, Any]]:
    """For each bin of probability that holds pairs, what was predicted and what was observed."""
    which = np.digitize(probabilities, _BIN_EDGES)
    return [
        {
            "predicted": round(float(probabilities[which == index].mean()), 4),
            "observed": round(float(labels[which == index].mean()), 4),
            "pairs": int((which == index).sum()),
        }
        for index in np.unique(which[which > 0])
    ]
