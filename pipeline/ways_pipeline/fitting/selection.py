"""What the validation turns show: whether each part earns its place, and how true p is."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ways_pipeline.fitting.samples import Sample
from ways_pipeline.fitting.weights import Affinity, Pairs, fit_scorer
from ways_pipeline.operating import reliability_of
from ways_pipeline.params import FitRuleParams
from ways_runtime.bundle.numbers import FEATURES, Scorer

# Inputs that stand in for one another are left out together.
_PARTS = {
    "sentences": ("sentence_share", "sentences", "stray_share", "asked_share"),
    "the response": ("exchange_share", "exchange_gain", "answers"),
    "the kind of turn": (
        *("asked_share", "fault_share", "unclaimed_fault"),
        *("fault", "question", "paste", "steering"),
    ),
    "the kind of library": ("no_examples", "no_examples_lead", "skill", "library_size"),
    "keywords": ("keyword",),
}


def ablate(train: Pairs, validation: Pairs, params: FitRuleParams) -> list[dict[str, Any]]:
    """The whole rule, then the rule fitted again without each part."""
    rows = []
    for part, dropped in [(None, ()), *_PARTS.items()]:
        scorer = fit_scorer(train, [name for name in FEATURES if name not in dropped], params)
        rows.append({"without": part, "log_loss": round(log_loss(scorer, validation), 4)})
    return rows


def reliability_by_group(scorer: Scorer, pairs: Pairs) -> dict[str, list[dict[str, Any]]]:
    probabilities = pairs.probabilities(scorer)
    groups = np.array([sample.group for sample in pairs.samples])[pairs.sample]
    return {
        group: reliability_of(probabilities[rows], pairs.expected[rows])
        for group in dict.fromkeys(groups.tolist())
        if (rows := (groups == group) & pairs.teaches).any()
    }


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
