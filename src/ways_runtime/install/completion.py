"""Copying a bundle, and making again from the model hub's files whatever a thin one left out."""

import os
import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ways_runtime.bundle.bundle import Bundle
from ways_runtime.bundle.manifest import MANIFEST, file_hash
from ways_runtime.bundle.recipe import RECIPE, Recipe
from ways_runtime.bundle.starter import STARTER
from ways_runtime.embedding.encoder import MULTILINGUAL_LANES, TUNED_LANE, WEIGHTS, OnnxEncoder
from ways_runtime.embedding.vectors import ROWS, Passages, save_examples, save_vectors
from ways_runtime.install.choices import Choices
from ways_runtime.install.sources import checked_bundle
from ways_runtime.places import Places
from ways_runtime.problems import BundleError, WaysError


def complete(
    bundle: Bundle, home: Path, choices: Choices, models: Path | None, say: Callable[[str], None]
) -> None:
    """A lane that nobody asked for is left out if it would need a download."""
    manifest = bundle.manifest
    lanes = {
        lane: model
        for lane, model in manifest.lanes.items()
        if lane not in MULTILINGUAL_LANES
        or choices.localized
        or f"{lane}/{WEIGHTS}" in manifest.files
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
        calibration={lane: curve for lane, curve in manifest.calibration.items() if lane in lanes},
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
    # Only the fitted rule reads examples, and it prefers a tuned lane.
    if TUNED_LANE.get(lane) not in bundle.rules:
        save_examples(home / lane, bundle.tree.ways, encoder)


def hub_files(recipe: Recipe, models: Path | None) -> dict[str, Path]:
    """Each with the hash that the recipe gives it."""
    return {
        name: _found(recipe, name, models) if models else _downloaded(recipe, name)
        for name in recipe.hub_hashes
    }


def _found(recipe: Recipe, name: str, models: Path) -> Path:
    for path in sorted(models.rglob(name)):
        if path.is_file() and file_hash(path) == recipe.hub_hashes[name]:
            return path
    raise WaysError(
        f"{models} holds no whole {name} of {recipe.model} at revision {recipe.revision}; on a "
        f"machine with a network, run `hf download {recipe.model} {' '.join(recipe.hub_hashes)} "
        f"--revision {recipe.revision} --local-dir FOLDER`, and copy FOLDER into it"
    )


def _downloaded(recipe: Recipe, name: str) -> Path:
    """The client's own cache is the one that all bundles share."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download  # Slow to import, and most commands never need it.

    for cached_copy_is_bad in (False, True):
        try:
            path = hf_hub_download(
                recipe.model, name, revision=recipe.revision, force_download=cached_copy_is_bad
            )
        # What it raises depends on its version, and on the HTTP library of that version.
        except Exception as error:
            cause = str(error).strip().partition("\n")[0] or type(error).__name__
            raise _cannot_fetch(recipe, name, cause) from error
        if file_hash(Path(path)) == recipe.hub_hashes[name]:
            return Path(path)
    raise _cannot_fetch(recipe, name, "what arrived does not match its hash")


def _cannot_fetch(recipe: Recipe, name: str, cause: str) -> WaysError:
    return WaysError(
        f"cannot fetch {name} of {recipe.model} ({cause}); check the network, any proxy and "
        "HF_ENDPOINT and try again, or name a folder that holds the model with `--models DIR`"
    )


def cached_starter(places: Places, say: Callable[[str], None]) -> Bundle:
    """The starter, completed in the cache, for checking a library where nothing is installed."""
    with checked_bundle(STARTER) as thin:
        home = places.cache / f"starter-{thin.manifest.id}"
        if not home.exists():
            places.cache.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=places.cache) as scratch:
                fresh = Path(scratch, "bundle")
                complete(thin, fresh, Choices({}, False, []), None, say)
                with suppress(OSError):  # Another run may have been quicker.
                    fresh.rename(home)
    return Bundle(home)
