"""Working out how an exported encoder can be made again from the model hub's files."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from huggingface_hub import try_to_load_from_cache
from safetensors.numpy import load_file

from ways_runtime.bundle.manifest import file_hash
from ways_runtime.bundle.recipe import HUB_TOKENIZER, HUB_WEIGHTS, Placement, Recipe
from ways_runtime.embedding.encoder import GRAPH, TOKENIZER, WEIGHTS


class NoRecipeError(Exception):
    """The thin bundle must then carry this encoder whole."""


def derive_recipe(model: str, revision: str | None, folder: Path) -> Recipe:
    if revision is None or Path(model).is_dir():
        raise NoRecipeError("it does not come from the model hub")
    hub = {name: _cached(model, revision, name) for name in (HUB_WEIGHTS, HUB_TOKENIZER)}
    theirs, ours = (json.loads(at.read_bytes()) for at in (hub[HUB_TOKENIZER], folder / TOKENIZER))
    return Recipe(
        model=model,
        revision=revision,
        hub_hashes={name: file_hash(path) for name, path in hub.items()},
        weights_hash=file_hash(folder / WEIGHTS),
        placements=list(_placements(hub[HUB_WEIGHTS], folder)),
        tokenizer_changes=_changes(theirs, ours),
    )


def _cached(model: str, revision: str, name: str) -> Path:
    """Loading the model has just fetched it, if the model has such a file."""
    path = try_to_load_from_cache(model, name, revision=revision)
    if not isinstance(path, str):
        raise NoRecipeError(f"the hub has no {name} for it")
    return Path(path)


def _placements(hub_weights: Path, folder: Path) -> Iterator[Placement]:
    """The exporter renames tensors, so each is known by its numbers."""
    try:
        hub = load_file(hub_weights)
    except TypeError as error:
        raise NoRecipeError(f"numpy cannot read its weights: {error}") from error
    by_size = defaultdict(list)
    for name in sorted(hub):
        by_size[hub[name].size].append(name)
    weights = np.memmap(folder / WEIGHTS, np.uint8, "r")
    for tensor in onnx.load(folder / GRAPH, load_external_data=False).graph.initializer:
        place = {entry.key: entry.value for entry in tensor.external_data}
        if not place:
            continue
        dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.data_type).name
        offset = int(place["offset"])
        wanted = weights[offset : offset + int(place["length"])].tobytes()
        possible = (
            Placement(name, transposed, dtype, offset)
            for name in by_size[np.prod(tensor.dims)]
            for transposed in (False, True)
        )
        found = next(
            (
                placement
                for placement in possible
                if placement.bytes_of(hub[placement.tensor]) == wanted
            ),
            None,
        )
        if found is None:
            raise NoRecipeError(f"{tensor.name} is not one of the hub's tensors")
        yield found


def _changes(theirs: Mapping[str, Any], ours: Mapping[str, Any]) -> dict[str, Any]:
    """The vocabulary, which is nearly all of the file, lies under `model` and does not change."""
    changes = {
        key: value for key, value in ours.items() if key != "model" and theirs.get(key) != value
    }
    return changes | {
        f"model.{key}": value
        for key, value in ours["model"].items()
        if theirs["model"].get(key) != value
    }
