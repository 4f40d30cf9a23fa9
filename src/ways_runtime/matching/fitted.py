"""The fitted rule: one probability for each way, from how the turn compares with it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ways_runtime.bundle.curve import sigmoid
from ways_runtime.bundle.encoder import Floats
from ways_runtime.bundle.rule import FittedRule
from ways_runtime.library.way import Way
from ways_runtime.matching.rule import Evidence, Hit
from ways_runtime.text.reduce import size
from ways_runtime.text.surface import Surface

FITTED_CHANNEL = "semantic:fitted"


@dataclass(frozen=True)
class Reading:
    """A turn set against the ways in play.

    The last axis holds three similarities: cosine, overlap with the alias, overlap with the body.
    """

    surface: Surface
    statements: Sequence[str]
    of_request: Floats
    of_statements: Floats
    of_response: Floats | None
    request_vector: Floats
    response_vector: Floats | None
    keyword: Floats

    @property
    def exchange_vector(self) -> Floats:
        assert self.response_vector is not None
        return np.concatenate([self.request_vector, self.response_vector])


def features(reading: Reading, rule: FittedRule) -> dict[str, Floats | float]:
    """Each is one value a way, or one for the whole turn."""
    lead = _log_shares(reading.of_statements, rule).max(axis=0)
    defers = 0.0
    response_lead: Floats = np.zeros_like(lead)
    if reading.of_response is not None:
        defers = float(sigmoid(rule.defers(reading.exchange_vector)))
        response_lead = _log_shares(reading.of_response, rule)
    asks_for_work = (1 - defers) * float(sigmoid(rule.asks_for_work(reading.request_vector)))
    return {
        "meaning_share": asks_for_work * _meaning_shares(reading, rule),
        "sentence_lead": lead,
        "sentence_share": np.exp(lead),
        "keyword": reading.keyword,
        "response_lead": defers * response_lead,
        "response_share": defers * np.exp(response_lead),
        "defers": defers,
        "asks_for_work": asks_for_work,
        "length": math.log1p(size(reading.surface.request)),
        "sentences": math.log(len(reading.statements)),
    }


def fitted_evidence(
    ways: Sequence[Way], hits: Mapping[int, Hit], reading: Reading, rule: FittedRule
) -> Evidence:
    values = features(reading, rule)
    parts = np.empty((len(rule.weights), len(ways)))
    for row, (name, weight) in enumerate(rule.weights.items()):
        parts[row] = weight * values[name]

    def contributions(way: int) -> dict[str, float]:
        return {**dict(zip(rule.weights, parts[:, way].tolist(), strict=True)), "bias": rule.bias}

    def won_chunk(way: int) -> str:
        affinities = rule.affinity(reading.of_statements[:, way])
        if (
            reading.of_response is not None
            and values["defers"] > 0.5
            and rule.affinity(reading.of_response[way]) > affinities.max()
        ):
            return reading.surface.context
        return reading.statements[int(affinities.argmax())]

    probabilities = {FITTED_CHANNEL: sigmoid(parts.sum(axis=0) + rule.bias)}
    return Evidence(ways, hits, probabilities, won_chunk=won_chunk, contributions=contributions)


def _log_shares(similarities: Floats, rule: FittedRule) -> Floats:
    """A softmax over the ways and the rival, so that even a library's only way can lose."""
    affinities = rule.affinity(similarities)
    total = np.nansum(np.exp(affinities), axis=-1, keepdims=True) + math.exp(rule.rival)
    shares: Floats = affinities - np.log(total)
    return shares


def _meaning_shares(reading: Reading, rule: FittedRule) -> Floats:
    """A contest without word overlap, since a described problem has few of a way's words.

    The rival only fills up a field that is weaker than itself, as a small library's is.
    """
    odds: Floats = np.exp(rule.affinity(reading.of_request * [1, 0, 0]))
    return odds / max(float(np.nansum(odds)), math.exp(rule.rival))
