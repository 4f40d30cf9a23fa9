"""A library's vectors on one lane: the bundle's where it has them, embedded here where not."""

import threading
import time
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ways_runtime.bundle.bundle import Lane
from ways_runtime.bundle.cache import CachingEncoder, VectorCache
from ways_runtime.bundle.encoder import Floats
from ways_runtime.bundle.vectors import Passages, WayVectors
from ways_runtime.library.way import Way
from ways_runtime.text.excerpt import TextSizes


class Stack:
    """Many ways' rows in one matrix, so that one product scores them all."""

    def __init__(self, blocks: Sequence[Floats | None]) -> None:
        present = {way: block for way, block in enumerate(blocks) if block is not None}
        self._ways = len(blocks)
        self._columns = np.array(list(present), np.intp)
        self._starts = np.cumsum([0, *map(len, present.values())])[:-1]
        self._matrix = np.concatenate(list(present.values())) if present else None

    def cosines(self, queries: Floats) -> Floats:
        """Queries by ways: the best over each way's rows, or NaN where it has none."""
        best = np.full((len(queries), self._ways), np.nan)
        if self._matrix is not None:
            products = (self._matrix @ queries.T).T
            if len(self._matrix) > len(self._starts):
                products = np.maximum.reduceat(products, self._starts, axis=1)
            best[:, self._columns] = products
        return best


class Embedded:
    """The vectors that were ready at one moment. Scans in other threads may still hold it."""

    def __init__(self, vectors: Sequence[WayVectors | None]) -> None:
        self.vectors = vectors

    @cached_property
    def aliases(self) -> Stack:
        return Stack([way.aliases if way else None for way in self.vectors])

    @cached_property
    def profiles(self) -> Stack:
        return Stack([way.profile if way else None for way in self.vectors])


class LaneIndex:
    def __init__(
        self, lane: Lane, ways: Sequence[Way], sizes: TextSizes, cache: VectorCache, profile: bool
    ) -> None:
        self._lane = lane
        self._cache = cache
        self._encoder = CachingEncoder(lane, lane.model.fingerprint, cache)
        self._lock = threading.Lock()
        vectors = [lane.vectors.get(way.digest) if way.embeddable else None for way in ways]
        self._embedded = Embedded(vectors)
        waiting = [i for i, way in enumerate(ways) if way.embeddable and vectors[i] is None]
        # A way just saved in the project should not queue behind a large library of the user's.
        waiting.sort(key=lambda index: ways[index].root.confined_to is None)
        self._waiting = {
            i: Passages.of(ways[i], lane.name, sizes, profile=profile) for i in waiting
        }

    @property
    def waiting(self) -> list[int]:
        return list(self._waiting)

    def ready(self, seconds: float) -> Embedded:
        """Embed waiting ways for at most `seconds`. Those in the cache are always taken."""
        if not self._waiting:
            return self._embedded
        with self._lock:
            if seconds > 0:
                self._lane.encode([])  # Loading the model does not count against the time.
            deadline = time.monotonic() + seconds
            vectors = list(self._embedded.vectors)
            for index, passages in self._waiting.items():
                in_time = time.monotonic() < deadline
                if in_time or self._cache.holds(self._lane.model.fingerprint, passages.texts):
                    vectors[index] = passages.embed(self._encoder)
            self._embedded = Embedded(vectors)
            self._waiting = {i: p for i, p in self._waiting.items() if vectors[i] is None}
        return self._embedded
