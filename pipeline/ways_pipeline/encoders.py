"""A lane's exported encoder, behind the cache that spares unchanged text."""

from collections.abc import Sequence
from functools import cached_property

from ways_pipeline import paths
from ways_pipeline.json_files import read_json
from ways_pipeline.params import Params
from ways_pipeline.progress import progress
from ways_runtime.embedding.cache import CachingEncoder, VectorCache
from ways_runtime.embedding.encoder import TUNED, Encoder, Floats, LaneModel, OnnxEncoder

# Enough texts for many to share a length, and so a batch, with no padding.
_TEXTS_A_STEP = 512


def lane_model(lane: str) -> LaneModel:
    return LaneModel(**read_json(paths.lane_model(lane)))


def built_lanes(params: Params) -> list[str]:
    if paths.lane_model(TUNED).exists():
        return [*params.lanes, TUNED]
    return list(params.lanes)


def cached_encoder(lane: str) -> Encoder:
    cache = VectorCache(paths.VECTOR_CACHE)
    return CachingEncoder(_LoadedWhenNeeded(lane), lane_model(lane).fingerprint, cache)


def embed_ahead(encoder: Encoder, texts: Sequence[str], what: str) -> None:
    """Fill the cache in large batches, which is quicker than one text at a time."""
    distinct = sorted(set(texts), key=lambda text: (len(text), text))
    with progress(None, what, total=len(distinct)) as bar:
        for start in range(0, len(distinct), _TEXTS_A_STEP):
            bar.update(len(encoder.encode(distinct[start : start + _TEXTS_A_STEP])))


class _LoadedWhenNeeded:
    def __init__(self, lane: str) -> None:
        self._lane = lane

    @cached_property
    def _encoder(self) -> Encoder:
        return OnnxEncoder(paths.ENCODERS / self._lane, reproducible=True)

    def encode(self, texts: Sequence[str]) -> Floats:
        return self._encoder.encode(texts)
