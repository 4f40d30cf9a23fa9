"""A library's vectors on one lane: the bundle's where it has them, embedded here where not."""

import threading
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import nullcontext

import numpy as np

from ways_runtime.bundle.bundle import Lane
from ways_runtime.bundle.cache import CachingEncoder, VectorCache
from ways_runtime.bundle.encoder import Floats
from ways_runtime.bundle.example_vectors import example_key, packed, unpacked
from ways_runtime.bundle.vectors import Passages, WayVectors
from ways_runtime.library.way import Way
from ways_runtime.scan.embedded import Embedded
from ways_runtime.text.excerpt import TextSizes

# Enough texts for the encoder to batch by length, and few enough to stop soon when asked.
_WAYS_AT_ONCE = 8


class LaneIndex:
    def __init__(
        self, lane: Lane, ways: Sequence[Way], sizes: TextSizes, cache: VectorCache, whole: bool
    ) -> None:
        """With `whole`, each way's profile and examples are embedded too."""
        self._lane = lane
        self._ways = ways
        self._sizes = sizes
        self._cache = cache
        self._whole = whole
        self._encoder = CachingEncoder(lane, lane.model.fingerprint, cache)
        self._lock = threading.Lock()
        self._vectors: list[WayVectors | None] = [None] * len(ways)
        self._examples: list[Floats | None] = [None] * len(ways)
        embeddable = [index for index, way in enumerate(ways) if way.embeddable]
        self.waiting = [index for index in embeddable if not self._take_known(index)]
        # A small root should not queue behind a large one, whoever's that is.
        in_root = Counter(ways[index].root.name for index in self.waiting)
        self.waiting.sort(key=lambda index: in_root[ways[index].root.name])
        self.embedded = self._snapshot()

    def catch_up(self, keep_going: Callable[[], bool], *, only_cached: bool = False) -> None:
        """Meanwhile, scans in other threads go on with `embedded` as it was."""
        if not self.waiting or not keep_going():
            return
        with self._lock:
            done: set[int] = set()
            for start in range(0, len(self.waiting), _WAYS_AT_ONCE):
                if not keep_going():
                    break
                batch = self.waiting[start : start + _WAYS_AT_ONCE]
                if only_cached:
                    batch = list(filter(self._is_cached, batch))
                self._embed(batch, only_cached)
                done.update(batch)
            if done:
                self.embedded = self._snapshot()
                self.waiting = [index for index in self.waiting if index not in done]

    def _snapshot(self) -> Embedded:
        return Embedded(self._ways, list(self._vectors), list(self._examples), self._whole)

    def _take_known(self, index: int) -> bool:
        """Whether that was all that the way needs."""
        way, lane = self._ways[index], self._lane
        own = lane.vectors.get(way.digest) or lane.other_ways.get((way.digest, self._whole))
        self._vectors[index] = own
        if not self._whole or not way.all_examples:
            return own is not None
        self._examples[index] = lane.other_examples.get(way.all_examples)
        if self._examples[index] is None and not self._new_examples(way):
            self._keep_examples(index, {})
        return own is not None and self._examples[index] is not None

    def _is_cached(self, index: int) -> bool:
        way, fingerprint = self._ways[index], self._lane.model.fingerprint
        # Its alias is the quickest sign that a way is new.
        if self._vectors[index] is None and not self._cache.holds(
            fingerprint, [way.aliases[0].text]
        ):
            return False
        return self._cache.holds(fingerprint, self._texts(index, self._passages(index)))

    def _embed(self, batch: Sequence[int], is_cached: bool) -> None:
        passages = {index: self._passages(index) for index in batch}
        texts = [text for index in batch for text in self._texts(index, passages[index])]
        vectors = {}
        if texts:
            # Another project may be at the same ways. What it has embedded is then in the cache.
            with nullcontext() if is_cached else self._lane.embedding:
                vectors = dict(zip(texts, self._encoder.encode(texts), strict=True))
        for index, own in passages.items():
            if own:
                made = own.of_vectors(np.stack([vectors[text] for text in own.texts]))
                key = (self._ways[index].digest, self._whole)
                self._vectors[index] = self._lane.other_ways.setdefault(key, made)
            if self._whole and self._ways[index].all_examples:
                self._keep_examples(index, vectors)

    def _passages(self, index: int) -> Passages | None:
        if self._vectors[index]:
            return None
        return Passages.of(self._ways[index], self._lane.name, self._sizes, profile=self._whole)

    def _texts(self, index: int, passages: Passages | None) -> list[str]:
        examples = self._new_examples(self._ways[index]) if self._whole else []
        return [*(passages.texts if passages else ()), *examples]

    def _new_examples(self, way: Way) -> list[str]:
        texts = (own.text for own in way.all_examples)
        return [text for text in texts if example_key(text) not in self._lane.examples]

    def _keep_examples(self, index: int, new: dict[str, Floats]) -> None:
        examples, rows = self._ways[index].all_examples, []
        for example in examples:
            bundled = self._lane.examples.get(example_key(example.text))
            rows.append(packed(new[example.text]) if bundled is None else bundled)
        made = unpacked(np.stack(rows))
        self._examples[index] = self._lane.other_examples.setdefault(examples, made)
