"""The fitted rule's numbers in a bundle of format 1, which is read but no longer written."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ways_runtime.bundle.encoder import Floats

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
class Numbers:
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


def numbers_from(record: Mapping[str, Any]) -> Numbers:
    return Numbers(
        affinity=_linear_from(record["affinity"]),
        rival=record["rival"],
        asks_for_work=_linear_from(record["asks_for_work"]),
        defers=_linear_from(record["defers"]),
        weights=record["weights"],
        bias=record["bias"],
        threshold=record["threshold"],
    )


def _linear_from(record: Mapping[str, Any]) -> Linear:
    return Linear(np.array(record["weights"]), record["bias"])
