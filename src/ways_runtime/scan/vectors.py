"""The encoders that the settings ask for, and the library's vectors on each."""

import threading
import time
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from ways_runtime.bundle.bundle import Bundle
from ways_runtime.bundle.cache import VectorCache
from ways_runtime.bundle.encoder import Encoder, Floats
from ways_runtime.bundle.manifest import MULTILINGUAL, BundleError
from ways_runtime.library.way import Way
from ways_runtime.problems import Fault
from ways_runtime.scan.embedded import Embedded
from ways_runtime.scan.index import LaneIndex

NO_LANE_FOR_LANGUAGE = (
    "`language` asks for the multilingual lane, which the bundle lacks; run `ways install` again "
    "with `--language CODE`, or rebuild the bundle with that lane"
)


class Readiness(NamedTuple):
    waiting: int = 0
    """Ways that are not embedded yet."""
    faults: tuple[Fault, ...] = ()


def for_seconds(seconds: float) -> Callable[[], bool]:
    """True until that long after it is first asked, which is after the encoder has loaded."""
    deadline = cache(lambda: time.monotonic() + seconds)
    return lambda: time.monotonic() < deadline()


class Vectors:
    def __init__(
        self,
        bundle: Bundle,
        lanes: Sequence[str],
        ways: Sequence[Way],
        cache: VectorCache,
        *,
        whole: bool,
        patient: bool = True,
        encoders: Mapping[str, Encoder] | None = None,
    ) -> None:
        """If `patient`, a scan first embeds the ways that the bundle lacks.

        `encoders` stand in for the bundle's on queries, for a caller that repeats them.
        """
        self._patient = patient
        self.lanes = [lane for lane in lanes if lane in bundle.lanes]
        self.lacks_language = MULTILINGUAL in lanes and MULTILINGUAL not in bundle.lanes
        self.bundle = bundle
        self._ways = ways
        self._cache = cache
        self._whole = whole
        self._encoders = encoders or bundle.lanes
        self._indexes: dict[str, LaneIndex] = {}
        self._indexing = threading.Lock()

    def encode(self, lane: str, texts: Sequence[str]) -> Floats:
        return self._encoders[lane].encode(texts)

    def of_ways(self, lane: str) -> Embedded:
        index = self._index(lane)
        if self._patient:
            index.catch_up(lambda: True)
        return index.embedded

    def warm_up(self, keep_going: Callable[[], bool], *, only_cached: bool) -> Readiness:
        waiting: set[int] = set()
        faults = []
        for lane in self.lanes:
            try:
                self.bundle.lanes[lane].encode([])
                self._index(lane).catch_up(keep_going, only_cached=only_cached)
                waiting.update(self._index(lane).waiting)
            except BundleError as error:
                faults.append(Fault(str(error)))
        return Readiness(len(waiting), tuple(faults))

    def _index(self, lane: str) -> LaneIndex:
        with self._indexing:
            if lane not in self._indexes:
                sizes = self.bundle.manifest.text
                self._indexes[lane] = LaneIndex(
                    self.bundle.lanes[lane], self._ways, sizes, self._cache, self._whole
                )
            return self._indexes[lane]
