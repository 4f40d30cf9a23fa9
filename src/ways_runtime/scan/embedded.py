"""Ways' vectors, stacked so that one product compares a text with them all."""

from collections.abc import Callable, Sequence
from typing import NamedTuple
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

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


class JoinedStacks:
    """One stack for each root, each with the places of its ways among all of them."""

    def __init__(self, stacks: Sequence[tuple[NDArray[np.intp], Stack]], ways: int) -> None:
        self._stacks = stacks
        self.counts = np.zeros(ways, np.intp)
        for columns, stack in stacks:
            self.counts[columns] = stack.counts

    def cosines(self, queries: Floats) -> Floats:
        if len(self._stacks) == 1:
            return self._stacks[0][1].cosines(queries)
        best = np.empty((len(queries), len(self.counts)))
        for columns, stack in self._stacks:
            best[:, columns] = stack.cosines(queries)
        return best


class _Held(NamedTuple):
    way: Way
    vectors: WayVectors | None
    examples: Floats | None

    def rows(self, *, fires: bool) -> Floats | None:
        if self.examples is None:
            return None
        return self.examples[[own.fires == fires for own in self.way.all_examples]]


class _OneRoot:
    def __init__(self, held: Sequence[_Held], whole: bool) -> None:
        self._held = held  # While they live, no other object can have their ids.
        vectors = [own.vectors for own in held]
        positives = [own.rows(fires=True) for own in held]
        self.aliases = Stack([way.aliases if way else None for way in vectors])
        self.profiles = Stack([way.profile if way and whole else None for way in vectors])
        self.positives = Stack(positives)
        self.negatives = Stack([own.rows(fires=False) for own in held])
        self.centres = Stack(list(map(_centre, vectors, positives)))

    @staticmethod
    def of(held: Sequence[_Held], whole: bool) -> "_OneRoot":
        key = (whole, *(id(own.vectors) for own in held), *(id(own.examples) for own in held))
        return _stacked.get(key) or _stacked.setdefault(key, _OneRoot(held, whole))


# Projects that have a root in common share its stacks.
_stacked: WeakValueDictionary[tuple[int, ...], _OneRoot] = WeakValueDictionary()


class Embedded:
    """The vectors that were ready at one moment. Scans in other threads may still hold it."""

    def __init__(
        self,
        ways: Sequence[Way],
        vectors: Sequence[WayVectors | None],
        examples: Sequence[Floats | None],
        whole: bool,
    ) -> None:
        self.vectors = vectors
        self.examples = examples
        """For each way, a row for each of its exclusions and examples."""
        by_root: dict[str, list[int]] = {}
        for index, way in enumerate(ways):
            by_root.setdefault(way.root.name, []).append(index)
        held = list(map(_Held, ways, vectors, examples))
        self._roots = [
            (np.array(columns), _OneRoot.of([held[index] for index in columns], whole))
            for columns in by_root.values()
        ]
        self.aliases = self._joined(lambda root: root.aliases)
        self.profiles = self._joined(lambda root: root.profiles)
        self.positives = self._joined(lambda root: root.positives)
        self.negatives = self._joined(lambda root: root.negatives)
        self.centres = self._joined(lambda root: root.centres)

    def _joined(self, stack_of: Callable[[_OneRoot], Stack]) -> JoinedStacks:
        stacks = [(columns, stack_of(root)) for columns, root in self._roots]
        return JoinedStacks(stacks, len(self.vectors))


def _centre(way: WayVectors | None, positives: Floats | None) -> Floats | None:
    """The mean of its profile and examples, for a way that has examples."""
    if way is None or positives is None:
        return None
    total: Floats = _PROFILE_WEIGHT * way.profile + positives.sum(axis=0)
    return total / np.linalg.norm(total)
