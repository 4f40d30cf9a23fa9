"""Each embeddable way's aliases, body and examples to vectors, on one lane and its tuned twin."""

from collections.abc import Sequence

from ways_pipeline import paths, tables
from ways_pipeline.encoders import built_lanes, cached_encoder, embed_ahead, lane_model
from ways_pipeline.params import Params
from ways_runtime.embedding.encoder import TUNED_LANE
from ways_runtime.embedding.vectors import Passages, save_examples, save_vectors
from ways_runtime.library.way import Way
from ways_runtime.text.excerpt import TextSizes


def run(params: Params, stock: str) -> None:
    ways = [way for way in tables.read_ways() if way.embeddable]
    lanes = [lane for lane in (stock, TUNED_LANE[stock]) if lane in built_lanes(params)]
    for lane in lanes:
        # Only the fitted rule reads examples, and it prefers the tuned lane.
        _embed(ways, lane, params.text, with_examples=lane == lanes[-1])


def _embed(ways: Sequence[Way], lane: str, sizes: TextSizes, *, with_examples: bool) -> None:
    folder = paths.vectors(lane)
    folder.mkdir(parents=True, exist_ok=True)
    passages = {way.digest: Passages.of(way, lane, sizes, profile=True) for way in ways}
    encoder = cached_encoder(lane)
    texts = [text for of_way in passages.values() for text in of_way.texts]
    embed_ahead(encoder, texts, f"Embedding ways on {lane}")
    vectors = {digest: of_way.embed(encoder) for digest, of_way in passages.items()}
    save_vectors(folder, vectors, lane_model(lane).width)
    if with_examples:
        examples = [example.text for way in ways for example in way.all_examples]
        embed_ahead(encoder, examples, f"Embedding examples on {lane}")
        save_examples(folder, ways, encoder)
