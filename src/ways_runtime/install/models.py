"""Getting the files that a recipe starts from: from the model hub, or from a folder."""

import os
from pathlib import Path

from ways_runtime.bundle.manifest import file_hash
from ways_runtime.bundle.recipe import Recipe
from ways_runtime.problems import WaysError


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
