"""Fitting one lane's rule: the affinity, the two classifiers, then the feature weights."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from ways_pipeline.fitting.curve import Labels, UnfittableError
from ways_pipeline.params import FitRuleParams
from ways_runtime.bundle.curve import logit
from ways_runtime.bundle.encoder import Floats
from ways_runtime.bundle.fitted import FittedNumbers, Linear
from ways_runtime.library.labels import Turn
from ways_runtime.rules.fitted.features import Comparison, features

_DECIMALS = 4


@dataclass(frozen=True)
class Example:
    turn: Turn
    ways: Sequence[str]
    comparison: Comparison
    expected: Labels
    teaches: Labels
    """False for a way that is merely allowed, which is no example of either class."""


@dataclass(frozen=True)
class Pairs:
    """Rows of one turn and one way."""

    features: dict[str, Floats]
    turn: NDArray[np.intp]
    way: list[str]
    expected: Labels
    teaches: Labels

    def matrix(self, names: Collection[str]) -> Floats:
        return np.column_stack([self.features[name] for name in names])


def fit_inputs(examples: Sequence[Example], params: FitRuleParams) -> tuple[FittedNumbers, Pairs]:
    """A rule that can compute its features but has no weights yet, and its training pairs.

    A classifier is sure of the turns that it was fitted on. Weights fitted beside that would trust
    it too far, so each pair's features come from classifiers that did not see its turn.
    """
    affinity = _fit_affinity(examples, params)
    rival = _typical_rival(examples, affinity)

    def rule_from(seen: Sequence[Example]) -> FittedNumbers:
        asks_for_work, defers = _fit_classifiers(seen, affinity, params)
        return FittedNumbers(affinity, rival, asks_for_work, defers, {}, 0, 1)

    folds = params.folds
    by_fold = [
        rule_from([example for index, example in enumerate(examples) if index % folds != fold])
        for fold in range(folds)
    ]
    rules = [by_fold[index % folds] for index in range(len(examples))]
    return rule_from(examples), pairs_of(examples, rules, params)


def pairs_of(
    examples: Sequence[Example], rules: Sequence[FittedNumbers], params: FitRuleParams
) -> Pairs:
    columns: dict[str, list[Floats]] = {}
    turn, way, expected, teaches = [], [], [], []
    for index, (example, rule) in enumerate(zip(examples, rules, strict=True)):
        values = features(example.comparison, rule)
        closeness = np.asarray(values["sentence_share"] + values["response_share"])
        closest = np.argsort(-closeness)[: params.ways_per_turn]
        closest = closest[np.isfinite(closeness[closest])]
        for name, value in values.items():
            columns.setdefault(name, []).append(np.broadcast_to(value, closeness.shape)[closest])
        turn += [index] * len(closest)
        way += [example.ways[column] for column in closest]
        expected += example.expected[closest].tolist()
        teaches += example.teaches[closest].tolist()
    stacked = {name: np.concatenate(parts) for name, parts in columns.items()}
    return Pairs(stacked, np.array(turn), way, np.array(expected), np.array(teaches))


def with_weights(
    rule: FittedNumbers, pairs: Pairs, names: Collection[str], params: FitRuleParams
) -> FittedNumbers:
    rows = pairs.teaches
    model = _logistic(pairs.matrix(names)[rows], pairs.expected[rows], params.weights_c)
    weights = dict(zip(names, model.weights.tolist(), strict=True))
    return replace(rule, weights=weights, bias=model.bias)


def _fit_affinity(examples: Sequence[Example], params: FitRuleParams) -> Linear:
    """From the turns whose one topic is surely in the request."""
    plain = [e for e in examples if e.expected.sum() == 1 and e.comparison.of_response is None]
    if not plain:
        raise UnfittableError("no training turn expects exactly one way")
    similarities = np.concatenate([e.comparison.of_request[e.teaches] for e in plain])
    # Measured from the turn's own mean, so that wordy turns do not look close to everything.
    levels = np.concatenate(
        [np.tile(np.nanmean(e.comparison.of_request, axis=0), (e.teaches.sum(), 1)) for e in plain]
    )
    labels = np.concatenate([e.expected[e.teaches] for e in plain])
    return _logistic(similarities - levels, labels, params.weights_c)


def _typical_rival(examples: Sequence[Example], affinity: Linear) -> float:
    """What all the ways together amount to on a turn that wants none of them."""
    totals = [
        np.nansum(np.exp(affinity(e.comparison.of_request))) for e in examples if not e.turn.expect
    ]
    if not totals:
        raise UnfittableError("no training turn expects nothing")
    return round(float(np.log(np.median(totals))), _DECIMALS)


def _fit_classifiers(
    examples: Sequence[Example], affinity: Linear, params: FitRuleParams
) -> tuple[Linear, Linear]:
    width = len(examples[0].comparison.request_vector)
    own_topic = [e for e in examples if not _defers(e, affinity)]
    replies = [e for e in examples if e.comparison.of_response is not None]
    asks_for_work = _classifier(
        np.array([e.comparison.request_vector for e in own_topic]).reshape(-1, width),
        np.array([bool(e.turn.expect) for e in own_topic], bool),
        params,
    )
    defers = _classifier(
        np.array([e.comparison.exchange_vector for e in replies]).reshape(-1, 2 * width),
        np.array([_defers(e, affinity) for e in replies], bool),
        params,
    )
    return asks_for_work, defers


def _defers(example: Example, affinity: Linear) -> bool:
    """Nobody labels this: it is so when the expected ways are closer to the response."""
    comparison, expected = example.comparison, example.expected
    if comparison.of_response is None or not expected.any():
        return False
    gain = affinity(comparison.of_response[expected]) - affinity(comparison.of_request[expected])
    return bool(gain.sum() > 0)


def _classifier(vectors: Floats, labels: Labels, params: FitRuleParams) -> Linear:
    """Turns of one class teach only a base rate."""
    if labels.all() or not labels.any():
        return Linear(np.zeros(vectors.shape[1]), logit((labels.sum() + 1) / (len(labels) + 2)))
    return _logistic(vectors, labels, params.classifiers_c)


def _logistic(inputs: Floats, labels: Labels, c: float) -> Linear:
    if labels.all() or not labels.any():
        raise UnfittableError("the training turns give examples of only one class")
    if len(inputs) > 10 * inputs.shape[1]:
        solver = "newton-cholesky"
    else:
        solver = "lbfgs"
    model = LogisticRegression(C=c, solver=solver, tol=1e-6, max_iter=1000)
    model.fit(inputs.astype(float), labels)
    return Linear(model.coef_[0].round(_DECIMALS), round(float(model.intercept_[0]), _DECIMALS))
