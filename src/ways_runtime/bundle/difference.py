"""difference.safetensors: what tuning added to an encoder's weights, as two thin factors each."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ways_runtime.bundle.encoder import Floats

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
        whole: Floats = self.left.astype(np.float32) @ self.right.astype(np.float32)
        return whole * self.left_scales * self.right_scales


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
