"""A lane's exported encoder, behind the cache that spares unchanged text."""

import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path

from ways_pipeline import paths
from ways_pipeline.json_files import read_json
from ways_pipeline.params import Params
from ways_pipeline.progress import progress
from ways_runtime.embedding.cache import CachingEncoder, VectorCache
from ways_runtime.embedding.encoder import (
    TUNED_LANE,
    WEIGHTS,
    Encoder,
    Floats,
    LaneModel,
    OnnxEncoder,
)

# Enough texts for many to share a length, and so a batch, with no padding.
_TEXTS_A_STEP = 512


def lane_model(lane: str) -> LaneModel:
    return LaneModel(**read_json(paths.lane_model(lane)))


def built_lanes(params: Params) -> list[str]:
    tuned = (TUNED_LANE[lane] for lane in params.lanes)
    return [*params.lanes, *(lane for lane in tuned if paths.lane_model(lane).exists())]


def link_or_copy(source: str | Path, target: str | Path) -> None:
    """Weights are large and never edited, and DVC need not hash again a file that is the same."""
    with suppress(OSError):
        if Path(source).name == WEIGHTS:
            os.link(source, target)
            return
    shutil.copy(source, target)


def cached_encoder(lane: str) -> Encoder:
    fingerprint, folder = lane_model(lane).fingerprint, paths.encoder(lane).resolve()
    return CachingEncoder(_lazy(folder, fingerprint), fingerprint, VectorCache(paths.VECTOR_CACHE))


@lru_cache(1)
def _lazy(folder: Path, _fingerprint: str) -> Encoder:
    """Stages work through one lane at a time, and each takes hundreds of megabytes."""
    return _LoadedWhenNeeded(folder)


def embed_ahead(encoder: Encoder, texts: Sequence[str], what: str) -> None:
    """Fill the cache in large batches, which is quicker than one text at a time."""
    distinct = sorted(set(texts), key=lambda text: (len(text), text))
    with progress(None, what, total=len(distinct)) as bar:
        for start in range(0, len(distinct), _TEXTS_A_STEP):
            bar.update(len(encoder.encode(distinct[start : start + _TEXTS_A_STEP])))


class _LoadedWhenNeeded:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @cached_property
    def _encoder(self) -> Encoder:
        return OnnxEncoder(self._folder, reproducible=True)

    def encode(self, texts: Sequence[str]) -> Floats:
        return self._encoder.encode(texts)
