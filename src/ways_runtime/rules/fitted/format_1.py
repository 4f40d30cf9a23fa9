"""The features that a bundle of format 1 was fitted on. They stay as released, for its sake."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ways_runtime.bundle.curve import sigmoid
from ways_runtime.bundle.encoder import Floats
from ways_runtime.bundle.fitted_format_1 import Numbers
from ways_runtime.bundle.manifest import ENGLISH
from ways_runtime.library.way import Way
from ways_runtime.matching.decide import Evidence, Hit
from ways_runtime.matching.decision import Candidate
from ways_runtime.rules.fitted.evidence import CHANNEL
from ways_runtime.scan.rule import Case
from ways_runtime.scan.vectors import Vectors
from ways_runtime.text.excerpt import Excerpt
from ways_runtime.text.reduce import size


@dataclass(frozen=True)
class Comparison:
    """A turn set against the ways in play.

    The last axis holds three similarities: cosine, overlap with the alias, overlap with the body.
    """

    excerpt: Excerpt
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


def compare(case: Case, vectors: Vectors, lane: str) -> Comparison:
    excerpt, in_play, sizes = case.excerpt, case.in_play, vectors.bundle.manifest.text
    statements = excerpt.statements(sizes)
    texts = list(dict.fromkeys(filter(None, [excerpt.request, *statements, excerpt.context])))
    profiles = vectors.of_ways(lane).profiles
    embedded = vectors.encode(lane, texts)
    if lane == ENGLISH:
        aliases = in_play.english_aliases
    else:
        aliases = in_play.all_aliases
    similarities = np.stack(
        [
            profiles.cosines(embedded)[:, in_play.columns],
            [aliases.scores(text) for text in texts],
            [in_play.bodies.scores(text) for text in texts],
        ],
        axis=-1,
    )
    keyword = np.zeros(len(in_play.ways))
    keyword[list(case.hits)] = 1
    of_response = response_vector = None
    if excerpt.context:
        of_response = similarities[texts.index(excerpt.context)]
        response_vector = embedded[texts.index(excerpt.context)]
    return Comparison(
        excerpt=excerpt,
        statements=statements,
        of_request=similarities[0],
        of_statements=similarities[[texts.index(statement) for statement in statements]],
        of_response=of_response,
        request_vector=embedded[0],
        response_vector=response_vector,
        keyword=keyword,
    )


def features(comparison: Comparison, rule: Numbers) -> dict[str, Floats | float]:
    """Each is one value a way, or one for the whole turn."""
    lead = _log_shares(comparison.of_statements, rule).max(axis=0)
    defers = 0.0
    response_lead: Floats = np.zeros_like(lead)
    if comparison.of_response is not None:
        defers = float(sigmoid(rule.defers(comparison.exchange_vector)))
        response_lead = _log_shares(comparison.of_response, rule)
    asks_for_work = (1 - defers) * float(sigmoid(rule.asks_for_work(comparison.request_vector)))
    return {
        "meaning_share": asks_for_work * _meaning_shares(comparison, rule),
        "sentence_lead": lead,
        "sentence_share": np.exp(lead),
        "keyword": comparison.keyword,
        "response_lead": defers * response_lead,
        "response_share": defers * np.exp(response_lead),
        "defers": defers,
        "asks_for_work": asks_for_work,
        "length": math.log1p(size(comparison.excerpt.request)),
        "sentences": math.log(len(comparison.statements)),
    }


def fitted_evidence(
    ways: Sequence[Way], hits: Mapping[int, Hit], comparison: Comparison, rule: Numbers
) -> Evidence:
    values = features(comparison, rule)
    parts = np.empty((len(rule.weights), len(ways)))
    for row, (name, weight) in enumerate(rule.weights.items()):
        parts[row] = weight * values[name]

    def won_chunk(way: int) -> str:
        affinities = rule.affinity(comparison.of_statements[:, way])
        if (
            comparison.of_response is not None
            and values["defers"] > 0.5
            and rule.affinity(comparison.of_response[way]) > affinities.max()
        ):
            return comparison.excerpt.context
        return comparison.statements[int(affinities.argmax())]

    def explain(candidate: Candidate, way: int) -> Candidate:
        contributions = dict(zip(rule.weights, parts[:, way].tolist(), strict=True))
        contributions["bias"] = rule.bias
        return replace(candidate, won_chunk=won_chunk(way), contributions=contributions)

    probabilities = {CHANNEL: sigmoid(parts.sum(axis=0) + rule.bias)}
    return Evidence(ways, hits, probabilities, explain=explain)


def _log_shares(similarities: Floats, rule: Numbers) -> Floats:
    """A softmax over the ways and the rival, so that even a library's only way can lose."""
    affinities = rule.affinity(similarities)
    total = np.nansum(np.exp(affinities), axis=-1, keepdims=True) + math.exp(rule.rival)
    shares: Floats = affinities - np.log(total)
    return shares


def _meaning_shares(comparison: Comparison, rule: Numbers) -> Floats:
    """A contest without word overlap, since a described problem has few of a way's words.

    The rival only fills up a field that is weaker than itself, as a small library's is.
    """
    odds: Floats = np.exp(rule.affinity(comparison.of_request * [1, 0, 0]))
    return odds / max(float(np.nansum(odds)), math.exp(rule.rival))
