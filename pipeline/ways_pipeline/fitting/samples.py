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
from ways_runtime.embedding.stacks import Embedded
from ways_runtime.embedding.vectors import Passages
from ways_runtime.evaluation.results import acceptable
from ways_runtime.library.labels import Turn
from ways_runtime.library.way import Way
from ways_runtime.matching.acts import ActReader
from ways_runtime.matching.features import Comparison, compare
from ways_runtime.matching.in_play import InPlay
from ways_runtime.matching.query import Query
from ways_runtime.matching.rule import Case
from ways_runtime.matching.triggers import find_hits
from ways_runtime.matching.turn_texts import TurnTexts
from ways_runtime.settings import READ_ONLY_COMMANDS
from ways_runtime.text.excerpt import Excerpt

ALL = 1_000_000


@dataclass(frozen=True)
class Sample:
    group: str
    """The kind of library that it was compared with."""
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
        self, bundle: Bundle, lane: str, acts: ActReader, library: LabelledLibrary
    ) -> None:
        self.ways = [way for way in library.ways if way.embeddable]
        self.turns = library.turns
        self._bundle = bundle
        self._lane = lane
        self._acts = acts
        sizes, encoder = bundle.manifest.text, cached_encoder(lane)
        self._queries = {turn: Query.of_turn(turn) for turn in self.turns}
        self._texts = {
            turn: TurnTexts.of(query, sizes, READ_ONLY_COMMANDS)
            for turn, query in self._queries.items()
        }
        wanted = [text for of_turn in self._texts.values() for text in of_turn.all]
        embed_ahead(encoder, wanted, f"Embedding {library.name} on {lane}")
        self._vectors = {turn: encoder.encode(texts.all) for turn, texts in self._texts.items()}

    def samples(self, group: str, ways: Sequence[Way], turns: Sequence[Turn]) -> list[Sample]:
        """Some of this library's turns, compared with a library of those ways."""
        ids, in_play = [way.id for way in ways], InPlay(ways, range(len(ways)))
        embedded = self._embedded(ways)
        samples = []
        for turn in turns:
            query, texts = self._queries[turn], self._texts[turn]
            hits = find_hits(query, in_play).ways
            case = Case(query, Excerpt(texts.request), in_play, hits)
            comparison = compare(case, texts, self._vectors[turn], embedded, self._lane, self._acts)
            sure = [ids[way] for way, hit in hits.items() if not hit.needs_floor]
            excused = acceptable(turn).difference(turn.expect).union(sure)
            expected = np.array([way in turn.expect for way in ids])
            teaches = np.array([way not in excused for way in ids])
            labelled = replace(turn, expect=tuple(way for way in turn.expect if way in ids))
            samples.append(Sample(group, labelled, ids, comparison, expected, teaches, sure))
        return samples

    def crowding(self) -> float:
        return float(self._embedded(self.ways).crowding.max(initial=0))

    def _embedded(self, ways: Sequence[Way]) -> Embedded:
        lane, sizes = self._bundle.lanes[self._lane], self._bundle.manifest.text
        wanted = [example.text for way in ways for example in way.all_examples]
        for way in ways:
            wanted += Passages.of(way, self._lane, sizes, profile=True).texts
        embed_ahead(cached_encoder(self._lane), wanted, f"Embedding ways on {self._lane}")
        vectors = Vectors([lane], ways, sizes, VectorCache(paths.VECTOR_CACHE), with_examples=True)
        return vectors.of_ways(self._lane)

    def with_examples(self, kept: Callable[[], int]) -> list[Way]:
        """The ways, each with as many of its examples as `kept` says."""
        return [_with_fewer_examples(way, kept()) for way in self.ways]

    def in_small_libraries(self, group: str, size: int) -> list[Sample]:
        """With no examples. Half of the turns that need a way meet a library that has it."""
        chooser = random.Random(0)
        ways = chooser.sample(self.with_examples(lambda: 0), len(self.ways))
        libraries = [ways[start : start + size] for start in range(0, len(ways), size)]
        home_of = {way.id: place // size for place, way in enumerate(ways)}
        turns: list[list[Turn]] = [[] for _ in libraries]
        for turn in self.turns:
            homes = [home_of[way] for way in turn.expect if way in home_of]
            at_home = homes and chooser.random() < 0.5
            turns[homes[0] if at_home else chooser.randrange(len(libraries))].append(turn)
        pairs = zip(libraries, turns, strict=True)
        return [sample for pair in pairs for sample in self.samples(group, *pair)]


def _with_fewer_examples(way: Way, kept: int) -> Way:
    """`kept` counts those that fire. Counter-examples are kept in the same proportion."""
    shuffled = random.Random(way.id).sample(way.examples, len(way.examples))
    positives = [example for example in shuffled if example.fires]
    negatives = [example for example in shuffled if not example.fires]
    negatives_kept = kept * len(negatives) // max(len(positives), 1)
    return replace(way, examples=(*positives[:kept], *negatives[:negatives_kept]))
