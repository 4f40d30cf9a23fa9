"""Logistic regressions on a text's vector and phrases, which tell what kind of turn it is."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_matrix
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import chi2
from sklearn.linear_model import LogisticRegression

from ways_pipeline.encoders import cached_encoder, embed_ahead
from ways_runtime.bundle.numbers import Head
from ways_runtime.embedding.encoder import Floats
from ways_runtime.library.labels import ACTS, Turn
from ways_runtime.matching.query import Query
from ways_runtime.matching.turn_texts import TurnTexts
from ways_runtime.text.excerpt import TextSizes
from ways_runtime.text.words import phrases

# The inverse of the L2 penalty. Unit vectors have small entries, so it is larger than is usual.
_HEAD_C = 10
_DECIMALS = 2
_FEWEST_TEXTS = 4


class Phrasing(NamedTuple):
    most: int
    scale: float
    """Against the penalty, this weighs a phrase beside the entries of a vector."""


_USUAL = Phrasing(200, 0.4)
# A refusal lies in its small words, and the vector says little but the subject.
_FOR_REFUSALS = Phrasing(600, 0.7)


class Acts(NamedTuple):
    heads: dict[str, Head]
    usual_fault: tuple[float, ...]


def fit_head(vectors: Floats, labels: Sequence[bool]) -> Head:
    model = LogisticRegression(C=_HEAD_C, solver="newton-cholesky", tol=1e-8)
    model.fit(vectors.astype(float), labels)
    weights = model.coef_[0].round(_DECIMALS).tolist()
    return Head(tuple(weights), round(float(model.intercept_[0]), _DECIMALS))


def _with_phrases(
    vectors: Floats,
    present: csc_matrix,
    names: NDArray[np.str_],
    labels: NDArray[np.bool_],
    phrasing: Phrasing = _USUAL,
) -> Head:
    """Only the phrases that are most bound up with the label get a weight."""
    telling = np.sort(
        np.argsort(-chi2(present, labels)[0].round(6), kind="stable")[: phrasing.most]
    )
    head = fit_head(
        np.hstack([vectors, phrasing.scale * present[:, telling].toarray()]), labels.tolist()
    )
    width = vectors.shape[1]
    of_phrases = (round(phrasing.scale * weight, _DECIMALS) for weight in head.weights[width:])
    return Head(
        head.weights[:width], head.bias, dict(zip(names[telling].tolist(), of_phrases, strict=True))
    )


def fit_acts(lane: str, turns: Sequence[Turn], reworded: Sequence[Turn], sizes: TextSizes) -> Acts:
    """`reworded` teach only what a refusal is."""
    training = [turn for turn in turns if turn.split == "train"]
    turns = [turn for turn in training if turn.acts]
    vectors, present, names = _inputs(lane, turns, sizes)
    heads = {
        act: _with_phrases(vectors, present, names, np.array([act in t.acts for t in turns]))
        for act in ACTS
        if act != "refusal"
    }
    # A prompt that needs a way is no mere refusal, whether or not its acts are labelled.
    in_need = (t for t in training if t.expect and not t.acts and t.surface != "bash")
    # The rule asks this of each clause, and the label of a mixed turn does not say which refuses.
    unmixed = (turn for turn in turns if _only_refuses(turn) or "refusal" not in turn.acts)
    with_wordings = [*unmixed, *in_need, *reworded]
    heads["refusal"] = _with_phrases(
        *_inputs(lane, with_wordings, sizes),
        np.array(list(map(_only_refuses, with_wordings))),
        _FOR_REFUSALS,
    )
    faults = vectors[["fault" in turn.acts for turn in turns]].astype(float).sum(axis=0)
    return Acts(heads, tuple((faults / np.linalg.norm(faults)).round(3).tolist()))


def _only_refuses(turn: Turn) -> bool:
    return "refusal" in turn.acts and not {"request", "fault"}.intersection(turn.acts)


def _inputs(
    lane: str, turns: Sequence[Turn], sizes: TextSizes
) -> tuple[Floats, csc_matrix, NDArray[np.str_]]:
    """The requests' vectors, which phrases each has, and those phrases."""
    texts = [TurnTexts.of(Query.of_turn(turn), sizes, ()).request for turn in turns]
    encoder = cached_encoder(lane)
    embed_ahead(encoder, texts, f"Embedding kinds of turn on {lane}")
    counter = CountVectorizer(analyzer=phrases, min_df=_FEWEST_TEXTS)
    present = counter.fit_transform(texts).tocsc()
    return encoder.encode(texts), present, counter.get_feature_names_out()
