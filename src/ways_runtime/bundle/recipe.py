"""How to make an encoder again: the model hub's files, recipe.json, and what tuning added."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from ways_runtime.embedding.encoder import TOKENIZER, WEIGHTS, Floats

DIFFERENCE = "difference.safetensors"
_PARTS = ("left", "left_scales", "right", "right_scales")


@dataclass(frozen=True)
class Factors:
    """The factors are whole numbers, so their product has the same bits on every machine."""

    left: NDArray[np.int8]
    left_scales: Floats
    right: NDArray[np.int8]
    right_scales: Floats

    @classmethod
    def rounded(cls, left: Floats, right: Floats) -> "Factors":
        left_scales = (np.abs(left).max(axis=1, keepdims=True) / 127).clip(1e-12)
        right_scales = (np.abs(right).max(axis=0, keepdims=True) / 127).clip(1e-12)
        return cls(
            (left / left_scales).round().astype(np.int8),
            left_scales.astype(np.float32),
            (right / right_scales).round().astype(np.int8),
            right_scales.astype(np.float32),
        )

    def product(self) -> Floats:
        integers: Floats = self.left.astype(np.float32) @ self.right.astype(np.float32)
        return integers * self.left_scales * self.right_scales


def write_difference(path: Path, by_tensor: Mapping[str, Factors]) -> None:
    from safetensors.numpy import save

    stored = {
        f"{tensor}:{part}": getattr(factors, part)
        for tensor, factors in by_tensor.items()
        for part in _PARTS
    }
    path.write_bytes(save(stored))


def read_difference(path: Path) -> dict[str, Factors]:
    """By the name of the hub's tensor that each is added to."""
    from safetensors.numpy import load_file

    stored = load_file(path)
    tensors = {name.partition(":")[0] for name in stored}
    return {name: Factors(*(stored[f"{name}:{part}"] for part in _PARTS)) for name in tensors}


RECIPE = "recipe.json"
HUB_WEIGHTS = "model.safetensors"
HUB_TOKENIZER = "tokenizer.json"


@dataclass(frozen=True)
class Placement:
    """Where one of the hub's tensors lies in the weights file, and in what form."""

    tensor: str
    transposed: bool
    dtype: str
    offset: int

    def bytes_of(self, tensor: NDArray[Any]) -> bytes:
        return (tensor.T if self.transposed else tensor).astype(self.dtype).tobytes()


@dataclass(frozen=True)
class Recipe:
    model: str
    revision: str
    hub_hashes: Mapping[str, str]
    weights_hash: str
    placements: Sequence[Placement]
    tokenizer_changes: Mapping[str, Any]
    """Each key is a top-level key of the tokenizer, or `model.` and a key of its model."""

    @classmethod
    def read(cls, path: Path) -> Self:
        return msgspec.json.decode(path.read_bytes(), type=cls)

    def write(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self)) + "\n")

    def follow(self, hub_files: Mapping[str, Path], folder: Path) -> None:
        """If the folder holds a difference, it is added to the hub's weights."""
        from safetensors import safe_open  # Only `ways install` pays for it.

        tuning = {}
        if (folder / DIFFERENCE).exists():
            tuning = read_difference(folder / DIFFERENCE)
        with safe_open(hub_files[HUB_WEIGHTS], "np") as hub, (folder / WEIGHTS).open("wb") as file:
            for placement in self.placements:
                tensor = hub.get_tensor(placement.tensor)
                if placement.tensor in tuning:
                    tensor = tensor + tuning[placement.tensor].product()
                file.seek(placement.offset)
                file.write(placement.bytes_of(tensor))
        tokenizer = json.loads(hub_files[HUB_TOKENIZER].read_bytes())
        for key, value in self.tokenizer_changes.items():
            section, _, name = key.rpartition(".")
            (tokenizer[section] if section else tokenizer)[name] = value
        (folder / TOKENIZER).write_text(json.dumps(tokenizer, ensure_ascii=False), encoding="utf-8")
