"""Each embeddable way's aliases, body and examples to vectors, on one lane."""

from ways_pipeline import paths, tables
from ways_pipeline.encoders import built_lanes, cached_encoder, embed_ahead, lane_model
from ways_pipeline.params import Params
from ways_runtime.bundle.example_vectors import save_examples
from ways_runtime.bundle.manifest import ENGLISH, TUNED
from ways_runtime.bundle.vectors import Passages, save_vectors


def run(params: Params, lane: str) -> None:
    folder = paths.VECTORS / lane
    folder.mkdir(parents=True, exist_ok=True)
    if lane not in built_lanes(params):
        return
    ways = [way for way in tables.read_ways() if way.embeddable]
    passages = {way.digest: Passages.of(way, lane, params.text, profile=True) for way in ways}
    encoder = cached_encoder(lane)
    embed_ahead(encoder, [text for own in passages.values() for text in own.texts], "Embedding")
    vectors = {digest: own.embed(encoder) for digest, own in passages.items()}
    save_vectors(folder, vectors, lane_model(lane).width)
    # Only the fitted rule reads examples, and it prefers the tuned lane to the English one.
    if lane != ENGLISH or TUNED not in built_lanes(params):
        embed_ahead(encoder, [own.text for way in ways for own in way.all_examples], "Examples")
        save_examples(folder, ways, encoder)
