"""g(s): from a cosine to the probability that the way applies."""

import math
from dataclasses import dataclass

import numpy as np

from ways_runtime.bundle.encoder import Floats


def sigmoid(logits: Floats) -> Floats:
    """Written with tanh, which cannot overflow."""
    probabilities: Floats = 0.5 + 0.5 * np.tanh(0.5 * logits)
    return probabilities


def logit(probability: float) -> float:
    bounded = min(max(probability, 1e-12), 1 - 1e-12)
    return math.log(bounded / (1 - bounded))


@dataclass(frozen=True)
class Curve:
    a: float
    b: float
    auc: float | None = None
    """None for a borrowed curve, which no probe of this library has tested."""
    n: int = 0
    borrowed: bool = False

    def probability(self, cosines: Floats) -> Floats:
        return sigmoid(self.a * cosines + self.b)

    def cosine_at(self, probability: float) -> float:
        return (logit(probability) - self.b) / self.a
