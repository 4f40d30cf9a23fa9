"""A library's vectors on one lane: the bundle's where it has them, embedded here where not."""

import threading
import time
from collections.abc import Sequence

import numpy as np

from ways_runtime.bundle.bundle import Lane
from ways_runtime.bundle.cache import CachingEncoder, VectorCache
from ways_runtime.bundle.encoder import Floats
from ways_runtime.bundle.example_vectors import example_key, packed, unpacked
from ways_runtime.bundle.vectors import Passages, WayVectors
from ways_runtime.library.way import Way
from ways_runtime.scan.embedded import Embedded
from ways_runtime.text.excerpt import TextSizes


class LaneIndex:
    def __init__(
        self, lane: Lane, ways: Sequence[Way], sizes: TextSizes, cache: VectorCache, whole: bool
    ) -> None:
        """With `whole`, each way's profile and examples are embedded too."""
        self._lane = lane
        self._ways = ways
        self._cache = cache
        self._encoder = CachingEncoder(lane, lane.model.fingerprint, cache)
        self._lock = threading.Lock()
        embeddable = [index for index, way in enumerate(ways) if way.embeddable]
        # A way just saved in the project should not queue behind a large library of the user's.
        embeddable.sort(key=lambda index: ways[index].root.confined_to is None)

        vectors: list[WayVectors | None] = [None] * len(ways)
        examples: list[Floats | None] = [None] * len(ways)
        self._new_ways: dict[int, Passages] = {}
        self._new_examples: dict[int, list[str]] = {}
        for index in embeddable:
            way = ways[index]
            vectors[index] = lane.vectors.get(way.digest)
            if vectors[index] is None:
                self._new_ways[index] = Passages.of(way, lane.name, sizes, profile=whole)
            if whole and way.examples:
                texts = [own.text for own in way.examples]
                new = [text for text in texts if example_key(text) not in lane.examples]
                if new:
                    self._new_examples[index] = new
                else:
                    examples[index] = self._examples_of(way, [])
        self._embedded = Embedded(ways, vectors, examples)

    @property
    def waiting(self) -> set[int]:
        return {*self._new_ways, *self._new_examples}

    def ready(self, seconds: float) -> Embedded:
        """Embed what is waiting for at most `seconds`. What is in the cache is always taken."""
        if not self._new_ways and not self._new_examples:
            return self._embedded
        with self._lock:
            if seconds > 0:
                self._lane.encode([])  # Loading the model does not count against the time.
            deadline = time.monotonic() + seconds

            def can_embed(texts: Sequence[str]) -> bool:
                in_time = time.monotonic() < deadline
                return in_time or self._cache.holds(self._lane.model.fingerprint, texts)

            vectors, examples = list(self._embedded.vectors), list(self._embedded.examples)
            for index, passages in self._new_ways.items():
                if can_embed(passages.texts):
                    vectors[index] = passages.embed(self._encoder)
            for index, texts in self._new_examples.items():
                if can_embed(texts):
                    examples[index] = self._examples_of(self._ways[index], texts)
            self._embedded = Embedded(self._ways, vectors, examples)
            self._new_ways = {i: p for i, p in self._new_ways.items() if vectors[i] is None}
            self._new_examples = {
                i: t for i, t in self._new_examples.items() if examples[i] is None
            }
        return self._embedded

    def _examples_of(self, way: Way, new_texts: Sequence[str]) -> Floats:
        new = {}
        if new_texts:
            new = dict(zip(new_texts, packed(self._encoder.encode(new_texts)), strict=True))
        rows = [
            new[own.text] if own.text in new else self._lane.examples[example_key(own.text)]
            for own in way.examples
        ]
        return unpacked(np.stack(rows))
