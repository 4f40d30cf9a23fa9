"""Labelled turns, compared with their library's ways by the runtime's own code."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ways_pipeline import paths
from ways_pipeline.encoders import cached_encoder, embed_ahead
from ways_pipeline.fitting.curve import Labels
from ways_pipeline.libraries import LabelledLibrary
from ways_runtime.bundle.bundle import Bundle
from ways_runtime.embedding.cache import VectorCache
from ways_runtime.embedding.index import Vectors
from ways_runtime.embedding.vectors import Passages
from ways_runtime.evaluation.results import acceptable
from ways_runtime.library.labels import Turn
from ways_runtime.library.way import Way
from ways_runtime.matching.features import Comparison, compare
from ways_runtime.matching.in_play import InPlay
from ways_runtime.matching.query import Query
from ways_runtime.matching.rule import Case
from ways_runtime.matching.triggers import find_hits
from ways_runtime.matching.turn_texts import TurnTexts
from ways_runtime.settings import READ_ONLY_COMMANDS

ALL = 1_000_000


@dataclass(frozen=True)
class Sample:
    library: str
    turn: Turn
    ways: Sequence[str]
    comparison: Comparison
    expected: Labels
    teaches: Labels
    """False for a way that is merely allowed, or that a regex fires whatever the rule says."""
    sure: Sequence[str]
    """The ways that a regex fires."""


class Sampler:
    def __init__(
        self, bundle: Bundle, lane: str, library: LabelledLibrary, turns: Sequence[Turn]
    ) -> None:
        self._bundle = bundle
        self._lane = lane
        self._name = library.name
        self._ways = [way for way in library.ways if way.embeddable]
        self._turns = turns
        sizes, encoder = bundle.manifest.text, cached_encoder(lane)
        self._texts = [TurnTexts.of(Query.of_turn(t), sizes, READ_ONLY_COMMANDS) for t in turns]
        wanted = [text for of_turn in self._texts for text in of_turn.all]
        for way in self._ways:
            wanted += Passages.of(way, lane, sizes, profile=True).texts
            wanted += [example.text for example in way.all_examples]
        embed_ahead(encoder, wanted, f"Embedding {library.name} on {lane}")
        self._vectors = [encoder.encode(of_turn.all) for of_turn in self._texts]

    def samples(self, examples_kept: Callable[[], int]) -> list[Sample]:
        """`examples_kept` is asked once for each way."""
        ways = [_with_fewer_examples(way, examples_kept()) for way in self._ways]
        ids, in_play = [way.id for way in ways], InPlay(ways, range(len(ways)))
        cache = VectorCache(paths.VECTOR_CACHE)
        lane, sizes = self._bundle.lanes[self._lane], self._bundle.manifest.text
        vectors = Vectors([lane], ways, sizes, cache, with_examples=True)
        embedded = vectors.of_ways(self._lane)
        samples = []
        for turn, texts, vectors_of_turn in zip(
            self._turns, self._texts, self._vectors, strict=True
        ):
            query = Query.of_turn(turn)
            hits = find_hits(query, in_play).ways
            case = Case(query, query.excerpt(self._bundle.manifest.text), in_play, hits)
            sure = [ids[way] for way, hit in hits.items() if not hit.needs_floor]
            expected = np.isin(ids, turn.expect)
            teaches = (expected | ~np.isin(ids, list(acceptable(turn)))) & ~np.isin(ids, sure)
            comparison = compare(case, texts, vectors_of_turn, embedded, self._lane)
            samples.append(Sample(self._name, turn, ids, comparison, expected, teaches, sure))
        return samples


def _with_fewer_examples(way: Way, kept: int) -> Way:
    """`kept` counts those that fire. Counter-examples are kept in the same proportion."""
    shuffled = random.Random(way.id).sample(way.examples, len(way.examples))
    positives = [example for example in shuffled if example.fires]
    negatives = [example for example in shuffled if not example.fires]
    negatives_kept = kept * len(negatives) // max(len(positives), 1)
    return replace(way, examples=(*positives[:kept], *negatives[:negatives_kept]))
