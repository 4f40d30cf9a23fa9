"""recipe.json: how to make an encoder's weights and tokenizer again from the model hub's files."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from numpy.typing import NDArray

from ways_runtime.bundle.difference import DIFFERENCE, read_difference
from ways_runtime.bundle.encoder import TOKENIZER, WEIGHTS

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
        stored = json.loads(path.read_bytes())
        return cls(**stored | {"placements": [Placement(**own) for own in stored["placements"]]})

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
