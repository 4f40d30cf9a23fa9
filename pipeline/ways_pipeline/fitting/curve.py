"""Fitting g(s) = sigmoid(a·s + b) to probes' cosines, and measuring the fit."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold

from ways_runtime.bundle.manifest import Curve
from ways_runtime.embedding.encoder import Floats

Labels = NDArray[np.bool_]


class UnfittableError(Exception):
    """There is too little to fit."""


def fit_curve(cosines: Floats, labels: Labels) -> Curve:
    """Maximum likelihood. The slope may come out negative: judging it is the caller's job.

    There is no penalty, because cosines span so little that even a mild one flattens the curve,
    which leaves the AUC as it was and makes every probability useless.
    """
    finite = np.isfinite(cosines)
    cosines, labels = cosines[finite], labels[finite]
    if len(labels) < 2:
        raise UnfittableError("there are no probes" if not len(labels) else "there is one probe")
    if labels.all() or not labels.any():
        raise UnfittableError(f"every probe has label {int(labels[0])}")
    if is_separable(cosines, labels):
        targets = _softened(labels)
    else:
        targets = labels.astype(float)
    # Each probe counts as a positive and a negative, weighted by its target.
    model = LogisticRegression(C=np.inf, tol=1e-10, max_iter=10_000).fit(
        np.tile(cosines, 2)[:, None],
        np.repeat([1, 0], len(labels)),
        sample_weight=np.concatenate([targets, 1 - targets]),
    )
    a, b = round(float(model.coef_[0, 0]), 4), round(float(model.intercept_[0]), 4)
    return Curve(a, b, round(float(roc_auc_score(labels, a * cosines + b)), 4), len(labels))


def is_separable(cosines: Floats, labels: Labels) -> bool:
    positive, negative = cosines[labels], cosines[~labels]
    return bool(positive.min() >= negative.max() or positive.max() <= negative.min())


def _softened(labels: Labels) -> Floats:
    """Platt's targets. With hard ones, the likelihood of separable probes has no maximum."""
    positives, negatives = labels.sum(), (~labels).sum()
    targets: Floats = np.where(labels, (positives + 1) / (positives + 2), 1 / (negatives + 2))
    return targets


def cross_validated(cosines: Floats, labels: Labels, ways: Sequence[str], folds: int) -> Floats:
    """Each probe's probability from a fit that saw no probe of its way. NaN if there is none."""
    probabilities = np.full(len(labels), np.nan)
    folds = min(folds, len(set(ways)))
    if folds < 2:
        return probabilities
    for seen, unseen in GroupKFold(folds).split(cosines, labels, ways):
        if 0 < labels[seen].sum() < len(seen):
            curve = fit_curve(cosines[seen], labels[seen])
            probabilities[unseen] = curve.probability(cosines[unseen])
    return probabilities


def auc(scores: Floats, labels: Labels) -> float | None:
    if labels.all() or not labels.any():
        return None
    return round(float(roc_auc_score(labels, scores)), 4)


def resampled_aucs(scores: Floats, labels: Labels, weights: Floats) -> Floats:
    """One AUC for each row of weights, from one sort: scikit-learn would take seconds."""
    order = np.argsort(scores[~labels])
    negatives = scores[~labels][order]
    below = np.pad(weights[:, ~labels][:, order].cumsum(axis=1), [(0, 0), (1, 0)])
    beaten, beaten_or_tied = (
        below[:, np.searchsorted(negatives, scores[labels], side)] for side in ("left", "right")
    )
    wins = (weights[:, labels] * (beaten + beaten_or_tied) / 2).sum(axis=1)
    with np.errstate(invalid="ignore"):
        aucs: Floats = wins / (weights[:, labels].sum(axis=1) * below[:, -1])
    return aucs


def reliability(probabilities: Floats, labels: Labels, bins: int) -> list[dict[str, Any]]:
    """For each bin of probability that holds probes, what was predicted and what was observed."""
    which = np.minimum((probabilities * bins).astype(int), bins - 1)
    return [
        {
            "predicted": round(float(probabilities[which == index].mean()), 4),
            "observed": round(float(labels[which == index].mean()), 4),
            "probes": int((which == index).sum()),
        }
        for index in np.unique(which)
    ]


def calibration_error(bins: Sequence[dict[str, Any]]) -> float:
    gaps = [abs(row["predicted"] - row["observed"]) for row in bins]
    return round(float(np.average(gaps, weights=[row["probes"] for row in bins])), 4)
