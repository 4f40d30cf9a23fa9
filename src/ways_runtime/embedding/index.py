"""A library's vectors on each lane: the bundle's where it has them, embedded here where not."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from contextlib import nullcontext
from functools import cache, cached_property, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ways_runtime.embedding.cache import CachingEncoder, VectorCache
from ways_runtime.embedding.encoder import Encoder, Floats, LaneModel, OnnxEncoder
from ways_runtime.embedding.stacks import Embedded, EmbeddedWay
from ways_runtime.embedding.vectors import (
    Bytes,
    Passages,
    WayVectors,
    example_key,
    load_examples,
    load_vectors,
    packed,
    unpacked,
)
from ways_runtime.library.way import Way
from ways_runtime.problems import BundleError, Fault, reading_bundle
from ways_runtime.sharing import already_shared, shared
from ways_runtime.text.excerpt import TextSizes

# Enough texts for the encoder to batch by length, and few enough to stop soon when asked.
_WAYS_AT_ONCE = 8


class Readiness(NamedTuple):
    waiting: int = 0
    """Ways that are not embedded yet."""
    faults: tuple[Fault, ...] = ()


def for_seconds(seconds: float) -> Callable[[], bool]:
    """True until that long after it is first asked, which is after the encoder has loaded."""
    deadline = cache(lambda: time.monotonic() + seconds)
    return lambda: time.monotonic() < deadline()


class Lane:
    """One folder of a bundle: a model's encoder, and its vectors of the bundle's ways."""

    def __init__(self, folder: Path, model: LaneModel, reproducible: bool) -> None:
        self.name = folder.name
        self.model = model
        self.embedding = threading.Lock()
        """Held while embedding ways, so that two projects never embed the same ones."""
        self._folder = folder
        self._reproducible = reproducible
        self._encoder: Encoder | None = None
        self._loading = threading.Lock()

    @cached_property
    def vectors(self) -> dict[str, WayVectors]:
        with reading_bundle(self._folder):
            return load_vectors(self._folder)

    @cached_property
    def examples(self) -> Mapping[str, Bytes]:
        with reading_bundle(self._folder):
            return load_examples(self._folder)

    def encode(self, texts: Sequence[str]) -> Floats:
        with self._loading, reading_bundle(self._folder):
            if self._encoder is None:
                self._encoder = OnnxEncoder(self._folder, reproducible=self._reproducible)
        return self._encoder.encode(texts)


class Vectors:
    """The lanes that a rule uses, and the library's vectors on each."""

    def __init__(
        self,
        lanes: Sequence[Lane],
        ways: Sequence[Way],
        sizes: TextSizes,
        cache: VectorCache,
        *,
        with_examples: bool,
        waits_for_vectors: bool = True,
        caches_queries: bool = False,
        on_demand: Collection[str] = (),
    ) -> None:
        """`with_examples` embeds each way's profile and examples, as well as its aliases.

        With `waits_for_vectors`, a scan first embeds the ways that the bundle lacks. A lane that is
        `on_demand` is not loaded until a scan asks for it.
        """
        self._on_demand = on_demand
        self.lanes = {lane.name: lane for lane in lanes}
        self._waits_for_vectors = waits_for_vectors
        self._query_cache = cache if caches_queries else None
        self._make_index = partial(LaneIndex, ways, sizes, cache, with_examples)
        self._indexes: dict[str, LaneIndex] = {}
        self._indexing = threading.Lock()

    def encode(self, name: str, texts: Sequence[str]) -> Floats:
        lane = self.lanes[name]
        if self._query_cache:
            return CachingEncoder(lane, lane.model.fingerprint, self._query_cache).encode(texts)
        return lane.encode(texts)

    def of_ways(self, lane: str) -> Embedded:
        index = self._index(lane)
        if self._waits_for_vectors:
            index.catch_up(lambda: True)
        return index.embedded

    def warm_up(self, keep_going: Callable[[], bool], *, only_cached: bool) -> Readiness:
        waiting: set[int] = set()
        faults = []
        for name, lane in self.lanes.items():
            if name in self._on_demand and name not in self._indexes:
                continue
            try:
                lane.encode([])
                self._index(name).catch_up(keep_going, only_cached=only_cached)
                waiting.update(self._index(name).waiting)
            except BundleError as error:
                faults.append(Fault(str(error)))
        return Readiness(len(waiting), tuple(faults))

    def _index(self, lane: str) -> "LaneIndex":
        with self._indexing:
            if lane not in self._indexes:
                self._indexes[lane] = self._make_index(self.lanes[lane])
            return self._indexes[lane]


class LaneIndex:
    """A way's vectors come from another project's index, the bundle, the cache or the encoder."""

    def __init__(
        self,
        ways: Sequence[Way],
        sizes: TextSizes,
        cache: VectorCache,
        with_examples: bool,
        lane: Lane,
    ) -> None:
        self._ways = ways
        self._sizes = sizes
        self._cache = cache
        self._with_examples = with_examples
        self._lane = lane
        self._encoder = CachingEncoder(lane, lane.model.fingerprint, cache)
        self._lock = threading.Lock()
        self._held: list[EmbeddedWay | None] = [None] * len(ways)
        embeddable = [index for index, way in enumerate(ways) if way.embeddable]
        self.waiting = [index for index in embeddable if not self._take_known(index)]
        # A small root should not queue behind a large one, whoever's that is.
        in_root = Counter(ways[index].root.name for index in self.waiting)
        self.waiting.sort(key=lambda index: in_root[ways[index].root.name])
        self.embedded = self._snapshot()

    def catch_up(self, keep_going: Callable[[], bool], *, only_cached: bool = False) -> None:
        """Embed the ways that wait. Meanwhile, scans go on with `embedded` as it was."""
        if not self.waiting or not keep_going():
            return
        with self._lock:
            done: set[int] = set()
            for start in range(0, len(self.waiting), _WAYS_AT_ONCE):
                if not keep_going():
                    break
                batch = self.waiting[start : start + _WAYS_AT_ONCE]
                if only_cached:
                    batch = [index for index in batch if self._is_cached(self._ways[index])]
                self._embed(batch, only_cached)
                done.update(batch)
            if done:
                self.embedded = self._snapshot()
                self.waiting = [index for index in self.waiting if index not in done]

    def _snapshot(self) -> Embedded:
        return Embedded(list(self._held), [way.root.name for way in self._ways])

    def _key(self, way: Way) -> Hashable:
        return self._lane, way.digest, way.all_examples if self._with_examples else None

    def _take_known(self, index: int) -> bool:
        """Take what needs no encoder. Returns whether that was all that the way needs."""
        way = self._ways[index]
        self._held[index] = already_shared(self._key(way))
        bundled = self._lane.vectors.get(way.digest)
        if self._held[index] or not bundled:
            return bool(self._held[index])
        if self._new_examples(way):
            self._held[index] = EmbeddedWay(bundled)
            return False
        self._keep(index, bundled, {})
        return True

    def _is_cached(self, way: Way) -> bool:
        holds = partial(self._cache.holds, self._lane.model.fingerprint)
        # Its alias is the quickest sign that a way is new.
        if way.digest not in self._lane.vectors and not holds([way.aliases[0].text]):
            return False
        passages = self._passages(way)
        return holds([*(passages.texts if passages else ()), *self._new_examples(way)])

    def _embed(self, batch: Sequence[int], is_cached: bool) -> None:
        passages = {index: self._passages(self._ways[index]) for index in batch}
        texts = [text for of_way in passages.values() if of_way for text in of_way.texts]
        texts += [text for index in batch for text in self._new_examples(self._ways[index])]
        rows = {}
        if texts:
            # Another project may be at the same ways. What it has embedded is then in the cache.
            with nullcontext() if is_cached else self._lane.embedding:
                rows = dict(zip(texts, self._encoder.encode(texts), strict=True))
        for index, of_way in passages.items():
            if of_way:
                vectors = of_way.of_vectors(np.stack([rows[text] for text in of_way.texts]))
            else:
                vectors = self._lane.vectors[self._ways[index].digest]
            self._keep(index, vectors, rows)

    def _passages(self, way: Way) -> Passages | None:
        """The way's own texts, unless the bundle has their vectors."""
        if way.digest in self._lane.vectors:
            return None
        return Passages.of(way, self._lane.name, self._sizes, profile=self._with_examples)

    def _new_examples(self, way: Way) -> list[str]:
        texts = (example.text for example in way.all_examples if self._with_examples)
        return [text for text in texts if example_key(text) not in self._lane.examples]

    def _keep(self, index: int, vectors: WayVectors, new_rows: Mapping[str, Floats]) -> None:
        way, rows = self._ways[index], []
        examples = way.all_examples if self._with_examples else ()
        for example in examples:
            bundled = self._lane.examples.get(example_key(example.text))
            rows.append(packed(new_rows[example.text]) if bundled is None else bundled)
        matrix = unpacked(np.stack(rows)) if rows else None
        made = EmbeddedWay(vectors, matrix, [example.fires for example in examples])
        self._held[index] = shared(self._key(way), lambda: made)
