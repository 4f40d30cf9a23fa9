"""The fitted rule's inputs: how a turn compares with each way, and the features made of that.

The pipeline fits the rule on the output of these very functions.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ways_runtime.bundle.manifest import sigmoid
from ways_runtime.bundle.numbers import FittedNumbers, Scorer
from ways_runtime.embedding.encoder import MULTILINGUAL_LANES, Floats
from ways_runtime.embedding.stacks import Embedded
from ways_runtime.library.examples import same_words
from ways_runtime.matching.acts import ActReader
from ways_runtime.matching.rule import Case
from ways_runtime.matching.turn_texts import TurnTexts, without_file_names
from ways_runtime.text.excerpt import with_response
from ways_runtime.text.said import clip
from ways_runtime.text.words import terms

FROM_EXAMPLES = ("centre", "closest_example", "example_words", "counter_example", "example_count")
# Two parts of the logit follow from the kind of turn by the laws of probability, with no weight.
ADJUSTMENTS = ("ruled_out", "as_a_fault")

# A counter-example starts to count when it is this nearly as close as anything for the way.
_COUNTER_MARGIN = 0.05
# Below this, a way has lost, and by how much says nothing more.
_LOWEST_LEAD = -8
# In a far larger library, thousands of faint claims would add up to outweigh the right way's.
_MOST_RIVALS = 100
_USUAL_RIVALS = 60
_CROWDING_BY_CHANCE = 0.05
# Examples that are closer than this to other ways' are copies, and say nothing of a subject.
_MOST_CROWDING = 0.2
_FAINTEST_FAULT = 0.1
_SUREST_ACT = 0.99
# Large enough that what a person has taught overrules whatever was fitted.
_TAUGHT_WEIGHT = 20


@dataclass(frozen=True)
class Comparison:
    texts: TurnTexts
    similarities: Mapping[str, Floats]
    """Each is texts by ways. Those that come from examples are 0 for a way that has none."""
    acts: Mapping[str, Floats]
    """Empty for a command."""
    for_any_fault: int | None
    keyword: Floats
    taught: Floats
    """1 where the turn is word for word an example of the way, and -1 for a counter-example."""
    of_other_tools: Floats
    goes_first: NDArray[np.bool_]

    def without_examples(self) -> "Comparison":
        nothing = np.zeros_like(self.similarities["words"])
        return replace(
            self,
            similarities={**self.similarities, **dict.fromkeys(FROM_EXAMPLES, nothing)},
            taught=nothing[0],
        )


def compare(
    case: Case, texts: TurnTexts, vectors: Floats, embedded: Embedded, lane: str, acts: ActReader
) -> Comparison:
    """`vectors` are those of `texts.all`."""
    in_play = case.in_play
    profile, centre, positive, negative = (
        stack.cosines(vectors)[:, in_play.columns]
        for stack in (embedded.profiles, embedded.centres, embedded.positives, embedded.negatives)
    )
    closest = np.fmax(profile, positive)
    counts = embedded.positives.counts[in_play.columns]
    asked = [terms(without_file_names(text)) for text in texts.all]
    wording = in_play.bodies_and_locales if lane in MULTILINGUAL_LANES else in_play.bodies
    similarities = {
        "profile": profile,
        "words": np.array([wording.scores(text) for text in asked]),
        "alias": embedded.aliases.cosines(vectors)[:, in_play.columns] - profile,
        "centre": np.where(counts > 0, centre - profile, 0),
        "closest_example": closest - profile,
        "example_words": np.array([in_play.examples.scores(text) for text in asked]) * (counts > 0),
        "counter_example": np.fmax(negative - closest + _COUNTER_MARGIN, 0),
        # More examples give a closer one by chance alone, which this lets the fit take off again.
        "example_count": np.log1p(counts)[None].repeat(len(vectors), axis=0),
    }
    of_texts = {} if case.query.is_tool_call else acts.of_texts(texts.all, vectors)
    may_be_a_fault = of_texts and of_texts["fault"].max() >= _FAINTEST_FAULT
    return Comparison(
        texts,
        similarities,
        of_texts,
        acts.way_for_any_fault(embedded, in_play.columns) if may_be_a_fault else None,
        _keywords(case),
        _taught(case),
        in_play.of_other_tools,
        in_play.goes_first,
    )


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


def _keywords(case: Case) -> Floats:
    """1 for each way whose `pattern` hit outside a file's name."""
    keyword = np.zeros(len(case.in_play.ways))
    if case.hits:
        asked = without_file_names(clip(case.query.words))
        for way, hit in case.hits.items():
            keyword[way] = hit.text in asked
    return keyword


def rivals_of(comparison: Comparison, crowding: Floats, numbers: FittedNumbers) -> Floats | float:
    """The affinity of "no way at all", for all alike or texts by ways.

    Where all ways are about one product, any talk of that product comes close to several. The
    examples show by how much, and a text that is close to several must then come that much closer.
    """
    excess = (crowding - numbers.usual_crowding - _CROWDING_BY_CHANCE).clip(0, _MOST_CROWDING)
    if len(excess) < 2 or not excess.any():
        return numbers.rival
    closest = comparison.similarities["profile"] + comparison.similarities["closest_example"]
    runner_up = np.sort(np.fmax(closest, 0), axis=1)[:, -2:-1]
    in_the_crowd = np.minimum(runner_up / numbers.usual_crowding, 1) ** 2
    rivals: Floats = numbers.rival + numbers.affinity["profile"] * excess * in_the_crowd
    return rivals


def affinities(
    comparison: Comparison, weights: Mapping[str, float], rival: Floats | float
) -> Floats:
    """Texts by ways, measured from the rival. NaN for a way that has no vector."""
    total: Floats = np.full_like(comparison.similarities["profile"], -rival)
    for name, weight in weights.items():
        total += weight * comparison.similarities[name]
    return total


def features(comparison: Comparison, affinity: Floats) -> dict[str, Floats | float]:
    """Each is one value a way, or one for the whole turn."""
    texts, acts = comparison.texts, comparison.acts
    odds = np.exp(affinity)
    field, rivals = _rivalry(odds, comparison.goes_first)
    shares = odds / (field + 1)
    leads = np.log(shares).clip(_LOWEST_LEAD)
    said = 1 + len(texts.statements)
    first_look = said + bool(texts.exchange)
    # Where there is no exchange, this 0 cancels the row that would have been its.
    answers, exchange = float(bool(texts.exchange)), first_look - 1
    sentence_share = shares[:said].max(axis=0)
    sentences = math.log(max(len(texts.statements), 1))
    field_share = odds[0] / np.maximum(field[0], 1e-12)
    best_lead = leads[:first_look].max(axis=0)
    no_examples = (comparison.similarities["example_count"][0] == 0).astype(float)
    values: dict[str, Floats | float] = {
        "request_share": shares[0],
        "request_lead": leads[0],
        "field_share": field_share,
        "sentence_share": sentence_share,
        "sentences": sentences,
        "exchange_share": answers * shares[exchange] / (field[0] + 1),
        "exchange_gain": answers * (leads[exchange] - leads[0]),
        "answers": answers,
        "best_lead": best_lead,
        "keyword": comparison.keyword,
        "stray_share": sentences * (sentence_share - shares[0]),
        "no_examples": no_examples,
        "no_examples_lead": no_examples * best_lead,
        "skill": comparison.of_other_tools,
        "library_size": np.log(np.minimum(rivals, _MOST_RIVALS) / _USUAL_RIVALS),
    }
    if acts:
        asks = np.maximum(acts["request"], acts["fault"])[:said, None]
        values["asked_share"] = (asks * shares[:said]).max(axis=0)
        values["fault_share"] = acts["fault"][0] * field_share
        values["unclaimed_fault"] = _unclaimed_fault(comparison, shares[0], said)
        values |= {act: float(acts[act][0]) for act in ("fault", "question", "paste", "steering")}
    if texts.next:
        values["next_share"], values["next_lead"] = shares[-1], leads[-1]
        values["agreement"] = np.sqrt(shares[-1] * np.exp(best_lead))
    return values


def _unclaimed_fault(comparison: Comparison, shares: Floats, said: int) -> Floats:
    """A report of a fault that no more specific way claims falls to the one about any fault."""
    unclaimed, way = np.zeros(len(shares)), comparison.for_any_fault
    if way is not None:
        claimed = np.nanmax(np.delete(shares, way), initial=0)
        unclaimed[way] = comparison.acts["fault"][:said].max() * (1 - claimed)
    return unclaimed


def _rivalry(odds: Floats, goes_first: NDArray[np.bool_]) -> tuple[Floats, Floats | float]:
    """The summed odds of the ways that each way competes with, by text, and how many those are."""
    field = _strongest(odds).sum(axis=1, keepdims=True)
    if not goes_first.any():
        return field, odds.shape[1]
    among_their_own = _strongest(odds[:, goes_first]).sum(axis=1, keepdims=True)
    rivals = np.where(goes_first, goes_first.sum(), len(goes_first)).astype(float)
    return np.where(goes_first, among_their_own, field), rivals


def _strongest(odds: Floats) -> Floats:
    known: Floats = np.fmax(odds, 0)
    if known.shape[1] > _MOST_RIVALS:
        return np.partition(known, -_MOST_RIVALS, axis=1)[:, -_MOST_RIVALS:]
    return known


def logit_parts(comparison: Comparison, affinity: Floats, scorer: Scorer) -> Floats:
    """Features by ways, in the order of the scorer's weights, and then `ADJUSTMENTS`."""
    values = features(comparison, affinity)
    parts = np.zeros((len(scorer.weights) + len(ADJUSTMENTS), affinity.shape[1]))
    for row, (name, weight) in enumerate(scorer.weights.items()):
        parts[row] = weight * values[name]
    if comparison.acts:
        fitted = parts.sum(axis=0) + scorer.bias
        parts[-2] = _loss_as_ruled_out(comparison, affinity, fitted)
        way = comparison.for_any_fault
        if way is not None and not comparison.similarities["counter_example"][0, way] > 0:
            parts[-1, way] = _gain_as_a_fault(comparison, fitted + parts[-2], way)
    return parts


def _loss_as_ruled_out(comparison: Comparison, affinity: Floats, logits: Floats) -> Floats:
    """However close a way is, it applies only if its subject is not just refused or thanked for."""
    acts, clauses = comparison.acts, len(comparison.texts.statements)
    closest = 1 + affinity[1 : 1 + clauses].argmax(axis=0) if clauses else 0
    refuses = (acts["refusal"] * (1 - acts["fault"]))[closest]
    if comparison.texts.next:
        # The agent has gone to work, so only a subject that the person named is ruled out.
        chance = refuses * (affinity[: 1 + clauses].max(axis=0) > 0)
    else:
        chance = np.maximum(refuses, acts["thanks"][0])
    chance = np.minimum(chance, _SUREST_ACT)
    loss: Floats = np.log((1 - chance) / (1 + chance * np.exp(logits)))
    return loss


def _gain_as_a_fault(comparison: Comparison, logits: Floats, way: int) -> float:
    """The way about any fault applies if the turn resembles it, or else reports an unclaimed fault.

    A real report names the product's own parts, and so often resembles no way at all.
    """
    claimed = np.nanmax(sigmoid(np.delete(logits, way)), initial=0)
    unclaimed = min(comparison.acts["fault"][0], _SUREST_ACT) * (1 - claimed)
    return float(np.log((1 + unclaimed * np.exp(-logits[way])) / (1 - unclaimed)))


def logits(comparison: Comparison, parts: Floats, scorer: Scorer) -> Floats:
    total: Floats = parts.sum(axis=0) + scorer.bias + _TAUGHT_WEIGHT * comparison.taught
    return total
