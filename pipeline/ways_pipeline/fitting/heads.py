"""Logistic regressions on a text's vector, which tell what kind of turn it is."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from ways_pipeline.encoders import cached_encoder, embed_ahead
from ways_runtime.bundle.numbers import Head
from ways_runtime.embedding.encoder import Floats
from ways_runtime.library.labels import ACTS, Turn
from ways_runtime.matching.query import Query
from ways_runtime.matching.turn_texts import TurnTexts
from ways_runtime.text.excerpt import TextSizes

# The inverse of the L2 penalty. Unit vectors have small entries, so it is larger than is usual.
_HEAD_C = 10
_DECIMALS = 2


class Acts(NamedTuple):
    heads: dict[str, Head]
    usual_fault: tuple[float, ...]


def fit_head(vectors: Floats, labels: Sequence[bool]) -> Head:
    model = LogisticRegression(C=_HEAD_C, solver="newton-cholesky", tol=1e-8)
    model.fit(vectors.astype(float), labels)
    weights = model.coef_[0].round(_DECIMALS).tolist()
    return Head(tuple(weights), round(float(model.intercept_[0]), _DECIMALS))


def fit_acts(lane: str, turns: Sequence[Turn], sizes: TextSizes) -> Acts:
    turns = [turn for turn in turns if turn.acts and turn.split == "train"]
    texts = [TurnTexts.of(Query.of_turn(turn), sizes, ()).request for turn in turns]
    encoder = cached_encoder(lane)
    embed_ahead(encoder, texts, f"Embedding kinds of turn on {lane}")
    vectors = encoder.encode(texts)
    heads = {act: fit_head(vectors, [act in turn.acts for turn in turns]) for act in ACTS}
    faults = vectors[["fault" in turn.acts for turn in turns]].astype(float).sum(axis=0)
    return Acts(heads, tuple((faults / np.linalg.norm(faults)).round(3).tolist()))
