"""fire-rule.json: the fitted rule's numbers, one set for each lane. None belongs to a way."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from ways_runtime.bundle.encoder import Floats

RULE = "fire-rule.json"


@dataclass(frozen=True)
class Linear:
    weights: Floats
    bias: float

    def __call__(self, inputs: Floats) -> Floats:
        logits: Floats = inputs @ self.weights + self.bias
        return logits


@dataclass(frozen=True)
class FittedRule:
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


def write_rules(path: Path, rules: Mapping[str, FittedRule]) -> None:
    stored = {lane: asdict(rule) for lane, rule in rules.items()}
    path.write_text(json.dumps(stored, default=np.ndarray.tolist) + "\n")


def read_rules(path: Path) -> dict[str, FittedRule]:
    rules = {}
    for lane, stored in json.loads(path.read_bytes()).items():
        linear = {
            name: Linear(np.array(stored[name]["weights"]), stored[name]["bias"])
            for name in ("affinity", "asks_for_work", "defers")
        }
        rules[lane] = FittedRule(**{**stored, **linear})
    return rules
