"""Each embeddable way's aliases, body and examples to vectors, on one lane."""

from ways_pipeline import paths, tables
from ways_pipeline.encoders import built_lanes, cached_encoder, embed_ahead, lane_model
from ways_pipeline.params import Params
from ways_runtime.embedding.encoder import ENGLISH, TUNED
from ways_runtime.embedding.vectors import Passages, save_examples, save_vectors


def run(params: Params, lane: str) -> None:
    folder = paths.VECTORS / lane
    folder.mkdir(parents=True, exist_ok=True)
    if lane not in built_lanes(params):
        return
    ways = [way for way in tables.read_ways() if way.embeddable]
    passages = {way.digest: Passages.of(way, lane, params.text, profile=True) for way in ways}
    encoder = cached_encoder(lane)
    embed_ahead(
        encoder, [text for of_way in passages.values() for text in of_way.texts], "Embedding"
    )
    vectors = {digest: of_way.embed(encoder) for digest, of_way in passages.items()}
    save_vectors(folder, vectors, lane_model(lane).width)
    # Only the fitted rule reads examples, and it prefers the tuned lane to the English one.
    if lane != ENGLISH or TUNED not in built_lanes(params):
        embed_ahead(
            encoder, [example.text for way in ways for example in way.all_examples], "Examples"
        )
        save_examples(folder, ways, encoder)
