"""Recall, precision, F1 and quiet, from what fired on labelled turns."""

from dataclasses import dataclass

import numpy as np

from ways_runtime.embedding.encoder import Floats

FIGURES = ("recall", "precision", "f1", "quiet")
SECTION_FIGURES = ("given", "precision", "reached", "quiet")
COUNTS = 6


@dataclass(frozen=True)
class Bootstrap:
    resamples: int = 1000
    confidence: float = 0.95
    seed: int = 0

    def weights(self, items: int) -> Floats:
        """Resamples by items: how often each item is drawn."""
        drawn = np.random.default_rng(self.seed).integers(items, size=(self.resamples, items))
        return np.array([np.bincount(resample, minlength=items) for resample in drawn], float)

    def interval(self, estimates: Floats) -> list[float] | None:
        finite = estimates[np.isfinite(estimates)]
        if not len(finite):
            return None
        tail = (1 - self.confidence) / 2
        return [round(float(bound), 4) for bound in np.quantile(finite, [tail, 1 - tail])]


def figures(counts: Floats) -> dict[str, float | None]:
    """None for a figure with nothing to divide by."""
    ratios = _ratios(counts.sum(axis=0))
    return {
        name: round(float(ratio), 4) if np.isfinite(ratio) else None
        for name, ratio in ratios.items()
    }


def intervals(counts: Floats, bootstrap: Bootstrap) -> dict[str, list[float] | None]:
    if not len(counts):
        return dict.fromkeys(FIGURES)
    ratios = _ratios((bootstrap.weights(len(counts)) @ counts).T)
    return {name: bootstrap.interval(estimates) for name, estimates in ratios.items()}


def paired_intervals(
    before: Floats, after: Floats, bootstrap: Bootstrap
) -> dict[str, list[float] | None]:
    """Of each figure's change. Both are resampled alike, since they count the same turns."""
    weights = bootstrap.weights(len(before))
    old, new = (_ratios((weights @ counts).T) for counts in (before, after))
    return {name: bootstrap.interval(new[name] - old[name]) for name in FIGURES}


def _ratios(totals: Floats) -> dict[str, Floats]:
    expected, found, fires, good, should_be_quiet, was_quiet = totals
    with np.errstate(invalid="ignore", divide="ignore"):
        recall, precision = found / expected, good / fires
        f1 = np.where(recall == 0, 0, 2 * recall * precision / (recall + precision))
        ratios = (recall, precision, f1, was_quiet / should_be_quiet)
    return dict(zip(FIGURES, ratios, strict=True))
