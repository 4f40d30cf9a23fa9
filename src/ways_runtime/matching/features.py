"""The fitted rule's inputs: how a turn compares with each way, and the features made of that.

The pipeline fits the rule on the output of these very functions.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ways_runtime.bundle.numbers import Scorer
from ways_runtime.embedding.encoder import MULTILINGUAL, Floats
from ways_runtime.embedding.stacks import Embedded
from ways_runtime.library.examples import same_words
from ways_runtime.matching.rule import Case
from ways_runtime.matching.turn_texts import TurnTexts, asked_for
from ways_runtime.text.excerpt import with_response
from ways_runtime.text.said import clip

# A counter-example starts to count when it is this nearly as close as anything for the way.
_COUNTER_MARGIN = 0.05
FROM_EXAMPLES = ("centre", "closest_example", "example_words", "counter_example", "example_count")


@dataclass(frozen=True)
class Comparison:
    texts: TurnTexts
    similarities: Mapping[str, Floats]
    """Each is texts by ways. Those that come from examples are 0 for a way that has none."""
    keyword: Floats
    taught: Floats
    """1 where the turn is word for word an example of the way, and -1 for a counter-example."""

    def without_examples(self) -> "Comparison":
        nothing = np.zeros_like(self.similarities["words"])
        return replace(
            self,
            similarities={**self.similarities, **dict.fromkeys(FROM_EXAMPLES, nothing)},
            taught=nothing[0],
        )


def compare(
    case: Case, texts: TurnTexts, vectors: Floats, embedded: Embedded, lane: str
) -> Comparison:
    """`vectors` are those of `texts.all`."""
    in_play = case.in_play
    profile, centre, positive, negative = (
        stack.cosines(vectors)[:, in_play.columns]
        for stack in (embedded.profiles, embedded.centres, embedded.positives, embedded.negatives)
    )
    closest = np.fmax(profile, positive)
    counts = embedded.positives.counts[in_play.columns]
    asked = [asked_for(text) for text in texts.all]
    wording = in_play.bodies_and_locales if lane == MULTILINGUAL else in_play.bodies
    similarities = {
        "profile": profile,
        "words": np.array([wording.scores(text) for text in asked]),
        "alias": embedded.aliases.cosines(vectors)[:, in_play.columns] - profile,
        "centre": np.where(counts > 0, centre - profile, 0),
        "closest_example": closest - profile,
        "example_words": np.array([in_play.examples.scores(text) for text in asked]) * (counts > 0),
        "counter_example": np.fmax(negative - closest + _COUNTER_MARGIN, 0),
        # More examples give a closer one by chance alone, which this lets the fit take off again.
        "example_count": np.broadcast_to(np.log1p(counts), profile.shape),
    }
    return Comparison(texts, similarities, _keywords_asked_for(case), _taught(case))


def _taught(case: Case) -> Floats:
    taught = np.zeros(len(case.in_play.ways))
    said = clip(case.query.words)
    texts = [said]
    if case.query.context:
        texts.append(with_response(said, case.query.context))
    for text in texts:
        for way, fires in case.in_play.by_example.get(same_words(text), ()):
            taught[way] = 1 if fires else -1
    return taught


def _keywords_asked_for(case: Case) -> Floats:
    keyword = np.zeros(len(case.in_play.ways))
    if case.hits:
        asked = asked_for(clip(case.query.words))
        for way, hit in case.hits.items():
            keyword[way] = hit.text in asked
    return keyword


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
