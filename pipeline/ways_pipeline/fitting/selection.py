"""What the validation turns decide: the threshold, and whether each part earns its place."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ways_pipeline.fitting.samples import Sample
from ways_pipeline.fitting.weights import Affinity, Pairs, fit_affinity, fit_scorer, pairs_of
from ways_pipeline.params import FitRuleParams
from ways_runtime.bundle.numbers import FEATURES, SIMILARITIES, Scorer
from ways_runtime.evaluation.figures import figures
from ways_runtime.evaluation.results import tally
from ways_runtime.matching.features import FROM_EXAMPLES

_THRESHOLDS = np.arange(0.10, 0.95, 0.02).round(2).tolist()
# Inputs that stand in for one another are left out together.
_PARTS = {
    "examples": FROM_EXAMPLES,
    "counter-examples": ("counter_example",),
    "word overlap": ("words", "example_words"),
    "sentences": ("sentence_share", "sentences", "best_lead"),
    "the response": ("exchange_share", "exchange_gain", "answers", "best_lead"),
    "keywords": ("keyword",),
}


def with_threshold(scorer: Scorer, pairs: Pairs, params: FitRuleParams) -> Scorer:
    """F1 is flat near its best, so take the end of the plateau that is wrong least often."""
    measured = {t: measure(replace(scorer, threshold=t), pairs) for t in _THRESHOLDS}
    quiet = [t for t in measured if (measured[t]["quiet"] or 0) >= params.min_quiet]
    f1 = {threshold: measured[threshold]["f1"] or 0 for threshold in quiet or measured}
    chosen = max(t for t in f1 if f1[t] >= max(f1.values()) - params.f1_slack)
    return replace(scorer, threshold=chosen)


def measure(scorer: Scorer, pairs: Pairs) -> dict[str, float | None]:
    fired = [set(sample.sure) for sample in pairs.samples]
    for row in np.flatnonzero(pairs.probabilities(scorer) >= scorer.threshold):
        fired[pairs.sample[row]].add(pairs.way[row])
    return figures(tally([sample.turn for sample in pairs.samples], fired))


def ablate(
    train: Sequence[Sample], validation: Sequence[Sample], complete: Affinity, params: FitRuleParams
) -> list[dict[str, Any]]:
    """The whole rule, then the rule fitted again without each part."""
    usual = pairs_of(train, complete, params), pairs_of(validation, complete, params)
    rows = []
    for part, dropped in [(None, ()), *_PARTS.items()]:
        seen, unseen = usual
        if set(dropped) & set(SIMILARITIES):
            affinity = fit_affinity(train, [name for name in SIMILARITIES if name not in dropped])
            seen, unseen = pairs_of(train, affinity, params), pairs_of(validation, affinity, params)
        scorer = fit_scorer(seen, [name for name in FEATURES if name not in dropped], params)
        rows.append({"without": part, "log_loss": round(log_loss(scorer, unseen), 4)})
    return rows


def log_loss(scorer: Scorer, pairs: Pairs) -> float:
    """For a turn. An expected way that is not even among the closest counts as a bad miss."""
    right = np.abs(~pairs.expected - pairs.probabilities(scorer))[pairs.teaches]
    expected = sum((sample.expected & sample.teaches).sum() for sample in pairs.samples)
    far_off = expected - (pairs.expected & pairs.teaches).sum()
    return float(-np.log(right.clip(1e-4)).sum() - far_off * np.log(1e-4)) / len(pairs.samples)


def ranked_first(samples: Sequence[Sample], affinity: Affinity) -> dict[str, float]:
    """For each kind of turn that has one way, how often that way has the highest affinity."""
    by_kind: dict[str, list[bool]] = {"direct": [], "situational": []}
    for sample in samples:
        if sample.turn.kind in by_kind and sample.expected.sum() == 1:
            by_kind[sample.turn.kind].append(sample.expected[affinity.of(sample)[0].argmax()])
    return {
        kind: round(float(np.mean(outcomes)), 3) for kind, outcomes in by_kind.items() if outcomes
    }
