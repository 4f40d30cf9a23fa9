"""The vectors of documents' passages, which are embedded a little at a time."""

import threading
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ways_runtime.embedding.cache import CachingEncoder, VectorCache
from ways_runtime.embedding.encoder import Floats
from ways_runtime.embedding.index import Lane
from ways_runtime.embedding.stacks import Stack
from ways_runtime.library.documents.sections import Section

# Enough passages for the encoder to batch by length, and few enough to stop soon when asked.
_SECTIONS_AT_ONCE = 8


class EmbeddedSections(NamedTuple):
    passages: Stack
    means: Floats
    """A unit vector for each section as a whole."""


class SectionVectors:
    def __init__(self, sections: Sequence[Section], lane: Lane, cache: VectorCache) -> None:
        self.embedded: EmbeddedSections | None = None
        """None until every section is."""
        self.waiting = list(range(len(sections)))
        self._sections = sections
        self._lane = lane
        self._cache = cache
        self._rows: dict[int, Floats] = {}
        self._lock = threading.Lock()

    def catch_up(self, keep_going: Callable[[], bool], *, only_cached: bool = False) -> None:
        if not self.waiting or not keep_going():
            return
        fingerprint = self._lane.model.fingerprint
        encoder = CachingEncoder(self._lane, fingerprint, self._cache)
        with self._lock:
            for start in range(0, len(self.waiting), _SECTIONS_AT_ONCE):
                if not keep_going():
                    break
                batch = self.waiting[start : start + _SECTIONS_AT_ONCE]
                texts = {index: self._sections[index].passages for index in batch}
                wanted = [text for passages in texts.values() for text in passages]
                if only_cached:
                    rows = self._cache.get(fingerprint, wanted)
                else:
                    rows = dict(zip(wanted, encoder.encode(wanted), strict=True))
                for index, passages in texts.items():
                    if rows.keys() >= set(passages):
                        self._rows[index] = np.stack([rows[text] for text in passages])
            waiting = [index for index in self.waiting if index not in self._rows]
            if self.waiting and not waiting:
                self.embedded = self._stacked()
            self.waiting = waiting

    def _stacked(self) -> EmbeddedSections:
        blocks = [self._rows.pop(index) for index in range(len(self._sections))]
        sums = np.stack([block.sum(axis=0) for block in blocks])
        return EmbeddedSections(Stack(blocks), sums / np.linalg.norm(sums, axis=1, keepdims=True))
