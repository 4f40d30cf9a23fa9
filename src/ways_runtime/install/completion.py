"""Copying a bundle, and making again whatever a thin one left out."""

import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ways_runtime.bundle.bundle import Bundle
from ways_runtime.bundle.encoder import WEIGHTS, OnnxEncoder
from ways_runtime.bundle.example_vectors import save_examples
from ways_runtime.bundle.manifest import MANIFEST, MULTILINGUAL, BundleError, file_hash
from ways_runtime.bundle.recipe import RECIPE, Recipe
from ways_runtime.bundle.vectors import ROWS, Passages, save_vectors
from ways_runtime.install.choices import Choices
from ways_runtime.install.models import hub_files


def complete(
    bundle: Bundle, home: Path, choices: Choices, models: Path | None, say: Callable[[str], None]
) -> None:
    """A lane that nobody asked for is left out if it would need a download."""
    manifest = bundle.manifest
    lanes = {
        lane: model
        for lane, model in manifest.lanes.items()
        if lane != MULTILINGUAL or choices.localized or f"{lane}/{WEIGHTS}" in manifest.files
    }
    left_out = manifest.lanes.keys() - lanes.keys()
    # Only the files that the manifest lists, since only those were checked.
    for name in (*manifest.files, MANIFEST):
        if name.partition("/")[0] not in left_out:
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(bundle.folder / name, home / name)
    for lane, model in lanes.items():
        if not (home / lane / WEIGHTS).exists():
            say(f"Making the `{lane}` encoder from {model.model}")
            _make_encoder(bundle, lane, home, models)
        if not (home / lane / ROWS).exists():
            say(f"Embedding the ways with {model.model}")
            _make_vectors(bundle, lane, home)
    replace(
        manifest,
        lanes=lanes,
        calibration={lane: own for lane, own in manifest.calibration.items() if lane in lanes},
        runtime={**manifest.runtime, **choices.defaults},
    ).write(home, keep_id=True)


def _make_encoder(bundle: Bundle, lane: str, home: Path, models: Path | None) -> None:
    if not (home / lane / RECIPE).exists():
        raise BundleError.damaged(bundle.folder, f"{lane} has neither {WEIGHTS} nor {RECIPE}")
    recipe = Recipe.read(home / lane / RECIPE)
    recipe.follow(hub_files(recipe, models), home / lane)
    if file_hash(home / lane / WEIGHTS) != recipe.weights_hash:
        raise BundleError.damaged(bundle.folder, f"{lane}/{RECIPE} does not give {WEIGHTS}")


def _make_vectors(bundle: Bundle, lane: str, home: Path) -> None:
    encoder = OnnxEncoder(home / lane, reproducible=True)
    vectors = {
        way.digest: Passages.of(way, lane, bundle.manifest.text, profile=True).embed(encoder)
        for way in bundle.tree.ways
        if way.embeddable
    }
    save_vectors(home / lane, vectors, bundle.manifest.lanes[lane].width)
    save_examples(home / lane, bundle.tree.ways, encoder)
