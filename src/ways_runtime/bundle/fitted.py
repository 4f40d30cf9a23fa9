"""fire-rule.json: the fitted rule's numbers, one set for each lane. None belongs to a way."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ways_runtime.bundle.encoder import Floats
from ways_runtime.bundle.manifest import BundleError

RULE = "fire-rule.json"
FEATURES = (
    *("meaning_share", "sentence_lead", "sentence_share", "keyword", "response_lead"),
    *("response_share", "defers", "asks_for_work", "length", "sentences"),
)


@dataclass(frozen=True)
class Linear:
    weights: Floats
    bias: float

    def __call__(self, inputs: Floats) -> Floats:
        logits: Floats = inputs @ self.weights + self.bias
        return logits


@dataclass(frozen=True)
class FittedNumbers:
    affinity: Linear
    """From a text's similarities to a way, the logit that the text is about it."""
    rival: float
    """The affinity of "no way at all", which every way must compete with."""
    asks_for_work: Linear
    """From the request's vector, the logit that it calls for any way."""
    defers: Linear
    """From the request's and response's vectors, the logit that the topic is in the response."""
    weights: Mapping[str, float]
    bias: float
    threshold: float


def write_rules(path: Path, rules: Mapping[str, FittedNumbers]) -> None:
    stored = {
        lane: {
            "affinity": _linear_record(rule.affinity),
            "rival": rule.rival,
            "asks_for_work": _linear_record(rule.asks_for_work),
            "defers": _linear_record(rule.defers),
            "weights": rule.weights,
            "bias": rule.bias,
            "threshold": rule.threshold,
        }
        for lane, rule in rules.items()
    }
    path.write_text(json.dumps(stored) + "\n")


def read_rules(path: Path) -> dict[str, FittedNumbers]:
    rules = {}
    for lane, stored in json.loads(path.read_bytes()).items():
        unknown = sorted(stored["weights"].keys() - FEATURES)
        if unknown:
            raise BundleError(
                f"{path} weighs `{unknown[0]}`, a feature that this release does not know; "
                "upgrade ways-runtime, or rebuild the bundle with this release"
            )
        rules[lane] = FittedNumbers(
            affinity=_linear_from(stored["affinity"]),
            rival=stored["rival"],
            asks_for_work=_linear_from(stored["asks_for_work"]),
            defers=_linear_from(stored["defers"]),
            weights=stored["weights"],
            bias=stored["bias"],
            threshold=stored["threshold"],
        )
    return rules


def _linear_record(linear: Linear) -> dict[str, Any]:
    return {"weights": linear.weights.tolist(), "bias": linear.bias}


def _linear_from(record: Mapping[str, Any]) -> Linear:
    return Linear(np.array(record["weights"]), record["bias"])
