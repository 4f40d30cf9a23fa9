"""The examples' vectors on one lane. There are many, so each number is stored in one byte."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ways_runtime.bundle.encoder import Encoder, Floats
from ways_runtime.library.way import Way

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
    examples = (own for way in ways if way.embeddable for own in way.all_examples)
    texts = list(dict.fromkeys(own.text for own in examples))
    (folder / _KEYS).write_text(json.dumps(list(map(example_key, texts))) + "\n")
    np.save(folder / _MATRIX, packed(encoder.encode(texts)))


def load_examples(folder: Path) -> Mapping[str, Bytes]:
    if not (folder / _KEYS).exists():
        return {}
    keys = json.loads((folder / _KEYS).read_bytes())
    return dict(zip(keys, np.load(folder / _MATRIX), strict=True))
