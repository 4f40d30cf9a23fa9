"""What the validation turns decide: the threshold, and whether each feature earns its place."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ways_pipeline.fitting.weights import Pairs, with_weights
from ways_pipeline.params import FitRuleParams
from ways_runtime.bundle.curve import sigmoid
from ways_runtime.bundle.encoder import Floats
from ways_runtime.bundle.fitted import FittedNumbers
from ways_runtime.library.labels import Turn
from ways_runtime.review.figures import figures, tally

_THRESHOLDS = np.arange(0.10, 0.91, 0.02).round(2).tolist()
# Features that stand in for one another are left out together.
_FEATURE_GROUPS = (
    ("sentence_lead", "sentence_share"),
    ("meaning_share",),
    ("response_lead", "response_share", "defers"),
    ("keyword",),
    ("asks_for_work",),
    ("length",),
    ("sentences",),
)


def choose_threshold(
    rule: FittedNumbers, pairs: Pairs, turns: Sequence[Turn], params: FitRuleParams
) -> tuple[float, dict[str, float | None]]:
    """F1 is flat near its best, so take the end of the plateau that finds the most."""
    probabilities = _probabilities(rule, pairs)
    measured = {t: _figures(probabilities >= t, pairs, turns) for t in _THRESHOLDS}
    quiet = [t for t in measured if (measured[t]["quiet"] or 0) >= params.min_quiet]
    f1 = {threshold: measured[threshold]["f1"] or 0 for threshold in quiet or measured}
    chosen = min(t for t in f1 if f1[t] >= max(f1.values()) - params.f1_slack)
    return chosen, measured[chosen]


def ablate(
    rule: FittedNumbers,
    train: Pairs,
    validation: Pairs,
    turns: Sequence[Turn],
    params: FitRuleParams,
) -> list[dict[str, Any]]:
    """The whole rule, then the rule fitted again without each group of features."""
    rows = []
    for dropped in ((), *_FEATURE_GROUPS):
        names = [name for name in rule.weights if name not in dropped]
        refitted = with_weights(rule, train, names, params)
        _, measured = choose_threshold(refitted, validation, turns, params)
        right = np.abs(~validation.expected - _probabilities(refitted, validation))
        loss = -np.log(right[validation.teaches].clip(1e-12)).sum() / len(turns)
        without = ", ".join(dropped) or None
        rows.append({"without": without, "log_loss": round(float(loss), 4), **measured})
    return rows


def _probabilities(rule: FittedNumbers, pairs: Pairs) -> Floats:
    return sigmoid(pairs.matrix(rule.weights) @ list(rule.weights.values()) + rule.bias)


def _figures(fires: np.ndarray, pairs: Pairs, turns: Sequence[Turn]) -> dict[str, float | None]:
    fired: list[list[str]] = [[] for _ in turns]
    for row in np.flatnonzero(fires):
        fired[pairs.turn[row]].append(pairs.way[row])
    return figures(tally(turns, fired))
