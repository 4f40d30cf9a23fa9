"""Each embeddable way's aliases and body to vectors, on one lane."""

from ways_pipeline import paths, tables
from ways_pipeline.encoders import cached_encoder, embed_ahead, lane_model
from ways_pipeline.params import Params
from ways_runtime.bundle.vectors import Passages, save_vectors


def run(params: Params, lane: str) -> None:
    passages = {
        way.digest: Passages.of(way, lane, params.text, profile=True)
        for way in tables.read_ways()
        if way.embeddable
    }
    encoder = cached_encoder(lane)
    embed_ahead(encoder, [text for own in passages.values() for text in own.texts], "Embedding")
    folder = paths.VECTORS / lane
    folder.mkdir(parents=True, exist_ok=True)
    vectors = {digest: own.embed(encoder) for digest, own in passages.items()}
    save_vectors(folder, vectors, lane_model(lane).width)
