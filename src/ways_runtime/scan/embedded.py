"""Ways' vectors, stacked so that one product compares a text with them all."""

from collections.abc import Sequence

import numpy as np

from ways_runtime.bundle.encoder import Floats
from ways_runtime.bundle.vectors import WayVectors
from ways_runtime.library.way import Way

# In a way's centre, its own text counts as much as this many examples.
_PROFILE_WEIGHT = 3


class Stack:
    """Many ways' rows in one matrix."""

    def __init__(self, blocks: Sequence[Floats | None]) -> None:
        present = {way: own for way, own in enumerate(blocks) if own is not None and len(own)}
        self.counts = np.zeros(len(blocks), np.intp)
        self._columns = np.array(list(present), np.intp)
        self.counts[self._columns] = list(map(len, present.values()))
        self._starts = np.cumsum([0, *map(len, present.values())])[:-1]
        self._matrix = np.concatenate(list(present.values())) if present else None

    def cosines(self, queries: Floats) -> Floats:
        """Queries by ways: the best over each way's rows, or NaN where it has none."""
        best = np.full((len(queries), len(self.counts)), np.nan)
        if self._matrix is not None:
            products = (self._matrix @ queries.T).T
            if len(self._matrix) > len(self._starts):
                products = np.maximum.reduceat(products, self._starts, axis=1)
            best[:, self._columns] = products
        return best


class Embedded:
    """The vectors that were ready at one moment. Scans in other threads may still hold it."""

    def __init__(
        self,
        ways: Sequence[Way],
        vectors: Sequence[WayVectors | None],
        examples: Sequence[Floats | None],
        whole: bool,
    ) -> None:
        self._ways = ways
        self.vectors = vectors
        self.examples = examples
        """For each way, a row for each of its exclusions and examples."""
        self.aliases = Stack([way.aliases if way else None for way in vectors])
        self.profiles = Stack([way.profile if way and whole else None for way in vectors])
        positives = [self._examples(way, fires=True) for way in range(len(ways))]
        self.positives = Stack(positives)
        self.negatives = Stack([self._examples(way, fires=False) for way in range(len(ways))])
        self.centres = Stack(list(map(_centre, vectors, positives)))

    def _examples(self, way: int, *, fires: bool) -> Floats | None:
        rows = self.examples[way]
        if rows is None:
            return None
        return rows[[own.fires == fires for own in self._ways[way].all_examples]]


def _centre(way: WayVectors | None, positives: Floats | None) -> Floats | None:
    """The mean of its profile and examples, for a way that has examples."""
    if way is None or positives is None:
        return None
    total: Floats = _PROFILE_WEIGHT * way.profile + positives.sum(axis=0)
    return total / np.linalg.norm(total)
