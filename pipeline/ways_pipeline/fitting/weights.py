"""Fitting one lane's rule: first the affinity, then the weights of the features."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import logsumexp
from sklearn.linear_model import LogisticRegression

from ways_pipeline.fitting.curve import Labels, UnfittableError
from ways_pipeline.fitting.samples import Sample
from ways_pipeline.params import FitRuleParams
from ways_runtime.bundle.manifest import sigmoid
from ways_runtime.bundle.numbers import Scorer
from ways_runtime.embedding.encoder import Floats
from ways_runtime.matching.features import affinities, features

_DECIMALS = 3
# Only enough to keep a similarity that never varies from wandering.
_AFFINITY_PENALTY = 0.005
_MOST_RIVALS = 100


@dataclass(frozen=True)
class Affinity:
    weights: Mapping[str, float]
    rival: float

    def of(self, sample: Sample) -> Floats:
        return affinities(sample.comparison, self.weights, self.rival)


@dataclass(frozen=True)
class Pairs:
    """Rows of one sample and one of the ways that come closest to it."""

    samples: Sequence[Sample]
    features: Mapping[str, Floats]
    sample: NDArray[np.intp]
    way: list[str]
    expected: Labels
    teaches: Labels

    def matrix(self, names: Collection[str]) -> Floats:
        return np.column_stack([self.features[name] for name in names])

    def probabilities(self, scorer: Scorer) -> Floats:
        return sigmoid(self.matrix(scorer.weights) @ list(scorer.weights.values()) + scorer.bias)


def fit_affinity(samples: Sequence[Sample], names: Sequence[str]) -> Affinity:
    """A softmax over the ways and "none", on turns whose one answer is surely in the request."""
    plain = [
        sample
        for sample in samples
        if not sample.turn.expect
        or (len(sample.turn.expect) == 1 and not sample.comparison.texts.exchange)
        if (sample.expected & sample.teaches).sum() == len(sample.turn.expect)
    ]
    if len({bool(sample.turn.expect) for sample in plain}) < 2:
        raise UnfittableError("it needs turns that expect one way, and turns that expect none")
    # A turn's first row is "none", which has only the last input. Its expected way comes next.
    inputs = np.zeros((len(plain), 1 + _MOST_RIVALS, len(names) + 1))
    present = np.zeros(inputs.shape[:2], bool)
    inputs[:, 0, -1] = present[:, 0] = 1
    for row, sample in enumerate(plain):
        similarities = sample.comparison.similarities
        order = np.lexsort((-similarities["profile"][0], ~sample.expected))
        ways = order[sample.teaches[order]][:_MOST_RIVALS]
        inputs[row, 1 : 1 + len(ways), :-1] = np.array([similarities[n][0, ways] for n in names]).T
        present[row, 1 : 1 + len(ways)] = True
    answers = (np.arange(len(plain)), [len(sample.turn.expect) for sample in plain])

    def loss_and_slope(weights: Floats) -> tuple[float, Floats]:
        logits = np.where(present, inputs @ weights, -np.inf)
        log_shares = logits - logsumexp(logits, axis=1, keepdims=True)
        errors = np.exp(log_shares)
        errors[answers] -= 1
        loss = -log_shares[answers].sum() + _AFFINITY_PENALTY * weights @ weights
        return loss, np.tensordot(errors, inputs, 2) + 2 * _AFFINITY_PENALTY * weights

    found = minimize(loss_and_slope, np.zeros(len(names) + 1), jac=True, method="BFGS")
    *weights, rival = found.x.round(_DECIMALS).tolist()
    return Affinity(dict(zip(names, weights, strict=True)), rival)


def pairs_of(
    samples: Sequence[Sample], affinity: Affinity, names: Sequence[str], params: FitRuleParams
) -> Pairs:
    blocks = []
    rows, way, expected, teaches = [], [], [], []
    for index, sample in enumerate(samples):
        of_texts = affinity.of(sample)
        values = features(sample.comparison, of_texts)
        closest = np.argsort(-of_texts.max(axis=0))[: params.ways_per_turn]
        block = np.empty((len(names), len(sample.ways)))
        for row, name in enumerate(names):
            block[row] = values[name]
        blocks.append(block[:, closest])
        rows += [index] * len(closest)
        way += [sample.ways[column] for column in closest]
        expected += sample.expected[closest].tolist()
        teaches += sample.teaches[closest].tolist()
    stacked = dict(zip(names, np.concatenate(blocks, axis=1), strict=True))
    return Pairs(samples, stacked, np.array(rows), way, np.array(expected), np.array(teaches))


def fit_scorer(pairs: Pairs, names: Sequence[str], params: FitRuleParams) -> Scorer:
    labels = pairs.expected[pairs.teaches]
    if labels.all() or not labels.any():
        raise UnfittableError("the training turns give examples of only one class")
    model = LogisticRegression(C=params.weights_c, solver="newton-cholesky", tol=1e-6)
    model.fit(pairs.matrix(names)[pairs.teaches], labels)
    weights = dict(zip(names, model.coef_[0].round(_DECIMALS).tolist(), strict=True))
    return Scorer(weights, round(float(model.intercept_[0]), _DECIMALS))
