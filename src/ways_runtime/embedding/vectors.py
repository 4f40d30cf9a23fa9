"""Each way's vectors on one lane, and its examples': how they are made, and how they are stored."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ways_runtime.embedding.encoder import ENGLISH, MULTILINGUAL_LANES, Encoder, Floats
from ways_runtime.library.way import Alias, Way
from ways_runtime.text.chunk import body_chunks, sections
from ways_runtime.text.excerpt import TextSizes

ROWS = "rows.json"
_MATRICES = ("aliases", "chunks", "profile")
VECTOR_FILES = (ROWS, *(f"{name}.npy" for name in _MATRICES))


@dataclass(frozen=True, slots=True)
class WayVectors:
    aliases: Floats
    chunks: Floats
    """Of the body, for late interaction to confirm against."""
    profile: Floats
    """One row for the way as a whole, which only the fitted rule reads. No row if not asked for."""


@dataclass(frozen=True)
class Passages:
    """The texts of one way that a lane embeds."""

    aliases: list[str]
    chunks: list[str]
    sections: list[str] | None

    @classmethod
    def of(cls, way: Way, lane: str, sizes: TextSizes, *, profile: bool) -> "Passages":
        chunks = sizes.max_body_chunks if lane == ENGLISH else 0
        return cls(
            [alias.text for alias in aliases_on(lane, way)],
            body_chunks(way.body, sizes.min_chunk_chars, chunks),
            sections(way.body, sizes.max_section_chars, sizes.max_sections) if profile else None,
        )

    @property
    def texts(self) -> list[str]:
        return [*self.aliases, *self.chunks, *(self.sections or ())]

    def embed(self, encoder: Encoder) -> WayVectors:
        return self.of_vectors(encoder.encode(self.texts))

    def of_vectors(self, rows: Floats) -> WayVectors:
        """There is a row for each of `texts`."""
        ends = np.cumsum([len(self.aliases), len(self.chunks)])
        # Copies, so that the sections' rows, which are only averaged, can be freed.
        aliases, chunks, body = map(np.copy, np.split(rows, ends))
        if self.sections is None:
            return WayVectors(aliases, chunks, aliases[:0])
        # Aliases and body weigh the same, however many texts each has.
        halves = [_unit(half.mean(axis=0)) for half in (aliases, body) if len(half)]
        return WayVectors(aliases, chunks, _unit(np.sum(halves, axis=0))[None])


def aliases_on(lane: str, way: Way) -> tuple[Alias, ...]:
    if lane in MULTILINGUAL_LANES:
        return way.aliases
    return way.aliases[:1]


def save_vectors(folder: Path, by_digest: Mapping[str, WayVectors], width: int) -> None:
    rows = {key: [len(way.aliases), len(way.chunks)] for key, way in by_digest.items()}
    (folder / ROWS).write_text(json.dumps(rows) + "\n")
    for name in _MATRICES:
        blocks = [np.empty((0, width), np.float32), *(getattr(v, name) for v in by_digest.values())]
        np.save(folder / f"{name}.npy", np.concatenate(blocks))


def load_vectors(folder: Path) -> dict[str, WayVectors]:
    """Views of mapped files: a body chunk is read from disk only when a way must confirm."""
    aliases, chunks, profiles = (
        np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r")) for name in _MATRICES
    )
    by_digest = {}
    alias = chunk = 0
    rows = json.loads((folder / ROWS).read_bytes())
    for row, (digest, (alias_count, chunk_count)) in enumerate(rows.items()):
        by_digest[digest] = WayVectors(
            aliases[alias : alias + alias_count],
            chunks[chunk : chunk + chunk_count],
            profiles[row : row + 1],
        )
        alias += alias_count
        chunk += chunk_count
    if (alias, chunk, len(rows)) != (len(aliases), len(chunks), len(profiles)):
        raise ValueError(f"{ROWS} does not describe the vectors beside it")
    return by_digest


def _unit(vector: Floats) -> Floats:
    unit: Floats = vector / np.linalg.norm(vector)
    return unit


_KEYS = "examples.json"
_MATRIX = "examples.npy"
EXAMPLE_FILES = (_KEYS, _MATRIX)

Bytes = NDArray[np.int8]


def example_key(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def packed(vectors: Floats) -> Bytes:
    """No scale need be kept, since every vector has length one."""
    rounded: Floats = np.round(127 * vectors / np.abs(vectors).max(axis=-1, keepdims=True))
    return rounded.astype(np.int8)


def unpacked(rows: Bytes) -> Floats:
    vectors = rows.astype(np.float32)
    unit: Floats = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return unit


def save_examples(folder: Path, ways: Iterable[Way], encoder: Encoder) -> None:
    examples = (example for way in ways if way.embeddable for example in way.all_examples)
    texts = list(dict.fromkeys(example.text for example in examples))
    (folder / _KEYS).write_text(json.dumps(list(map(example_key, texts))) + "\n")
    np.save(folder / _MATRIX, packed(encoder.encode(texts)))


def load_examples(folder: Path) -> Mapping[str, Bytes]:
    if not (folder / _KEYS).exists():
        return {}
    keys = json.loads((folder / _KEYS).read_bytes())
    return dict(zip(keys, np.load(folder / _MATRIX), strict=True))
