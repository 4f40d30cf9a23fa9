"""The tuned encoder against the stock one, on libraries that it never saw."""

from typing import Any

import numpy as np

from ways_pipeline.encoders import cached_encoder
from ways_pipeline.libraries import HELD_OUT, LabelledLibrary, practice_library
from ways_runtime.embedding.encoder import TUNED, TUNED_LANE
from ways_runtime.embedding.vectors import Passages
from ways_runtime.text.excerpt import TextSizes


def contest(stock: str, sizes: TextSizes) -> dict[str, Any]:
    tuned = TUNED_LANE[stock]
    ranks_first = {
        library.name: {lane: _ranks_first(library, lane, sizes) for lane in (stock, tuned)}
        for library in map(practice_library, HELD_OUT)
    }
    gain = sum(by_lane[tuned] - by_lane[stock] for by_lane in ranks_first.values())
    return {"ranks_first": ranks_first, "wins": gain > 0}


def _ranks_first(library: LabelledLibrary, lane: str, sizes: TextSizes) -> float:
    """How often an example is closest to its own way's text."""
    encoder = cached_encoder(lane)
    ways = [way for way in library.ways if way.embeddable]
    passages = [Passages.of(way, TUNED, sizes, profile=True) for way in ways]
    profiles = np.concatenate([of_way.embed(encoder).profile for of_way in passages])
    examples = [(at, e.text) for at, way in enumerate(ways) for e in way.examples if e.fires]
    owners, texts = zip(*examples, strict=True)
    closest = (encoder.encode(texts) @ profiles.T).argmax(axis=1)
    return round(float(np.mean(closest == owners)), 3)
