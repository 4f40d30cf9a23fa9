"""From a comparison to each way's logit. Ways compete for a text, with each other and with none."""

import math
from collections.abc import Mapping

import numpy as np

from ways_runtime.bundle.encoder import Floats
from ways_runtime.bundle.fitted import Scorer
from ways_runtime.rules.fitted.comparison import Comparison

# Below this, a way has lost, and by how much says nothing more.
_LOWEST_LEAD = -8
# The rule is fitted on libraries of about this size. In a far larger one, thousands of faint
# claims would add up to outweigh the right way's.
_MOST_RIVALS = 100
# Large enough that what a person has taught overrules whatever was fitted.
_TAUGHT_WEIGHT = 20


def affinities(comparison: Comparison, weights: Mapping[str, float], rival: float) -> Floats:
    """Texts by ways, measured from the rival. NaN for a way that has no vector."""
    total: Floats = np.full_like(comparison.similarities["profile"], -rival)
    for name, weight in weights.items():
        total += weight * comparison.similarities[name]
    return total


def features(comparison: Comparison, affinity: Floats) -> dict[str, Floats | float]:
    """Each is one value a way, or one for the whole turn."""
    texts = comparison.texts
    odds = np.exp(affinity)
    field = _strongest(odds).sum(axis=1, keepdims=True)
    shares = odds / (field + 1)
    leads = np.log(shares).clip(_LOWEST_LEAD)
    # The exchange is the last row. Where there is none, this 0 cancels whatever is last instead.
    answers = float(bool(texts.exchange))
    unclaimed = 1 / (field[0, 0] + 1)
    return {
        "request_share": shares[0],
        "request_lead": leads[0],
        "field_share": odds[0] / max(field[0, 0], 1e-12),
        "sentence_share": shares[: 1 + len(texts.statements)].max(axis=0),
        "exchange_share": answers * unclaimed * shares[-1],
        "exchange_gain": answers * (leads[-1] - leads[0]),
        "answers": answers,
        "best_lead": leads.max(axis=0),
        "keyword": comparison.keyword,
        "sentences": math.log(max(len(texts.statements), 1)),
    }


def _strongest(odds: Floats) -> Floats:
    known: Floats = np.fmax(odds, 0)
    if known.shape[1] > _MOST_RIVALS:
        return np.partition(known, -_MOST_RIVALS, axis=1)[:, -_MOST_RIVALS:]
    return known


def logit_parts(comparison: Comparison, affinity: Floats, scorer: Scorer) -> Floats:
    """Features by ways, in the order of the scorer's weights."""
    values = features(comparison, affinity)
    parts = np.empty((len(scorer.weights), affinity.shape[1]))
    for row, (name, weight) in enumerate(scorer.weights.items()):
        parts[row] = weight * values[name]
    return parts


def logits(comparison: Comparison, parts: Floats, scorer: Scorer) -> Floats:
    total: Floats = parts.sum(axis=0) + scorer.bias + _TAUGHT_WEIGHT * comparison.taught
    return total
