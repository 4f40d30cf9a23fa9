"""Ways' vectors, stacked so that one product compares a text with them all."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from ways_runtime.embedding.encoder import Floats
from ways_runtime.embedding.vectors import WayVectors
from ways_runtime.sharing import shared

# In a way's centre, its own text counts as much as this many examples.
_PROFILE_WEIGHT = 3
# Fewer ways than this may be close by chance, or be a parent and its children.
_SMALLEST_CROWD = 10
_ROWS_SAMPLED = 256
_SAMPLE_BATCHES = 8


class Stack:
    """Many ways' rows in one matrix."""

    def __init__(self, blocks: Sequence[Floats | None]) -> None:
        present = {
            way: block for way, block in enumerate(blocks) if block is not None and len(block)
        }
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

    def crowding(self) -> float:
        """The cosine from a typical row to the closest row of another way, or 0 among few ways."""
        if self._matrix is None or len(self._columns) < _SMALLEST_CROWD:
            return 0
        sampled = slice(None, None, len(self._matrix) // _ROWS_SAMPLED + 1)
        owners = np.repeat(np.arange(len(self.counts)), self.counts)[sampled]
        # A few at a time, since a library may have a hundred thousand examples.
        batches = np.array_split(self._matrix[sampled], _SAMPLE_BATCHES)
        cosines = np.concatenate([self.cosines(batch) for batch in batches])
        cosines[np.arange(len(owners)), owners] = np.nan
        return float(np.median(np.nanmax(cosines, axis=1)))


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


@dataclass(frozen=True, eq=False)
class EmbeddedWay:
    vectors: WayVectors
    examples: Floats | None = None
    """A row for each of the way's exclusions and examples."""
    fires: Sequence[bool] = ()
    """For each of those rows."""

    def rows(self, *, fires: bool) -> Floats | None:
        if self.examples is None:
            return None
        return self.examples[np.equal(self.fires, fires)]

    def centre(self) -> Floats | None:
        """The mean of its profile and examples, for a way that has examples."""
        positives = self.rows(fires=True)
        if positives is None:
            return None
        total: Floats = _PROFILE_WEIGHT * self.vectors.profile + positives.sum(axis=0)
        return total / np.linalg.norm(total)


class _OneRoot:
    def __init__(self, ways: Sequence[EmbeddedWay | None]) -> None:
        self.aliases = Stack([way.vectors.aliases if way else None for way in ways])
        self.profiles = Stack([way.vectors.profile if way else None for way in ways])
        self.positives = Stack([way.rows(fires=True) if way else None for way in ways])
        self.negatives = Stack([way.rows(fires=False) if way else None for way in ways])
        self.centres = Stack([way.centre() if way else None for way in ways])

    @cached_property
    def crowding(self) -> float:
        return self.positives.crowding()


class Embedded:
    """The vectors that were ready at one moment. Scans in other threads may still hold it."""

    def __init__(self, ways: Sequence[EmbeddedWay | None], roots: Sequence[str]) -> None:
        """`roots` names each way's. Projects that have a root in common share its stacks."""
        self.ways = ways
        by_root: dict[str, list[int]] = {}
        for index, root in enumerate(roots):
            by_root.setdefault(root, []).append(index)
        self._roots = []
        for columns in by_root.values():
            members = tuple(ways[index] for index in columns)
            self._roots.append((np.array(columns), shared(members, partial(_OneRoot, members))))
        self.aliases = self._joined(lambda root: root.aliases)
        self.profiles = self._joined(lambda root: root.profiles)
        self.positives = self._joined(lambda root: root.positives)
        self.negatives = self._joined(lambda root: root.negatives)
        self.centres = self._joined(lambda root: root.centres)

    @cached_property
    def crowding(self) -> Floats:
        """For each way that has examples, how close its root's examples lie to other ways'."""
        by_way = np.zeros(len(self.ways))
        for columns, root in self._roots:
            by_way[columns] = root.crowding
        return by_way * (self.positives.counts > 0)

    def _joined(self, stack_of: Callable[[_OneRoot], Stack]) -> JoinedStacks:
        stacks = [(columns, stack_of(root)) for columns, root in self._roots]
        return JoinedStacks(stacks, len(self.ways))
