"""Make the tuned English lane: the stock encoder, plus a small difference that is kept in git."""

import hashlib
import shutil
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download

from ways_pipeline import paths, tables
from ways_pipeline.encoders import lane_model
from ways_pipeline.json_files import read_json, write_json
from ways_pipeline.libraries import FOR_TUNING, LabelledLibrary, practice_library, turn_key
from ways_pipeline.params import Params
from ways_pipeline.tuning.contest import contest
from ways_pipeline.tuning.pairs import course_of, turns_to_tune_on
from ways_runtime.bundle.manifest import file_hash
from ways_runtime.bundle.recipe import DIFFERENCE, RECIPE, Recipe, write_difference
from ways_runtime.embedding.encoder import ENGLISH, GRAPH, TUNED, WEIGHTS

_SUMMARY = "summary.json"


def run(params: Params) -> None:
    lane, source = paths.ENCODERS / TUNED, params.tune_encoder.source
    for folder in (lane, paths.OWN_TUNING):
        folder.mkdir(parents=True, exist_ok=True)
    kept = paths.OWN_TUNING
    if source == "borrow":
        kept = paths.starter() / paths.OWN_TUNING
    has_recipe = (paths.ENCODERS / ENGLISH / RECIPE).exists()
    if source == "own" and has_recipe and not (kept / _SUMMARY).exists():
        _tune(params)

    if source == "none":
        reason = "`tune_encoder.source` is `none`"
    elif not has_recipe:
        reason = "the English model has no recipe to add a difference to"
    else:
        reason = _objection(read_json(kept / _SUMMARY))
    if reason:
        shutil.rmtree(lane)
        lane.mkdir()
        print(f"There is no tuned encoder, since {reason}")
    else:
        _make_lane(kept / DIFFERENCE)
        shutil.copyfile(kept / _SUMMARY, paths.TUNING_SUMMARY)
        print("The tuned encoder ships")


def _objection(summary: Mapping[str, Any]) -> str:
    stock = lane_model(ENGLISH)
    if (summary["model"], summary["revision"]) != (stock.model, stock.revision):
        return f"the difference was made for {summary['model']} at {summary['revision']}"
    if not summary["wins"]:
        return "it did not beat the stock encoder on libraries that it never saw"
    return ""


def _tune(params: Params) -> None:
    from ways_pipeline.tuning.train import train  # Only this needs torch.

    this_library = LabelledLibrary(
        "own", tables.read_ways(), tables.read_turns(), tables.read_probes()
    )
    libraries = [
        replace(library, turns=turns_to_tune_on(library.turns))
        for library in (this_library, *map(practice_library, FOR_TUNING))
    ]
    courses = [course_of(library, params.text) for library in libraries]
    difference = train(params.lanes[ENGLISH], courses, params.tune_encoder)
    write_difference(paths.OWN_TUNING / DIFFERENCE, difference)
    _make_lane(paths.OWN_TUNING / DIFFERENCE)
    stock = lane_model(ENGLISH)
    summary: dict[str, Any] = {
        "model": stock.model,
        "revision": stock.revision,
        "params": params.tune_encoder.model_dump(exclude={"source"}),
        "pairs": sum(len(course.pairs) for course in courses),
        **contest(params.text),
        "tuned_on": sorted({turn_key(turn) for library in libraries for turn in library.turns}),
    }
    write_json(paths.OWN_TUNING / _SUMMARY, summary)


def _make_lane(difference: Path) -> None:
    """By the very steps that `ways install` takes with a thin bundle."""
    stock, lane = paths.ENCODERS / ENGLISH, paths.ENCODERS / TUNED
    shutil.copyfile(stock / GRAPH, lane / GRAPH)
    shutil.copyfile(difference, lane / DIFFERENCE)
    recipe = Recipe.read(stock / RECIPE)
    hub_files = {
        name: Path(hf_hub_download(recipe.model, name, revision=recipe.revision))
        for name in recipe.hub_hashes
    }
    recipe.follow(hub_files, lane)
    weights_hash = file_hash(lane / WEIGHTS)
    replace(recipe, weights_hash=weights_hash).write(lane / RECIPE)
    model = lane_model(ENGLISH)
    fingerprint = hashlib.sha256(f"{model.fingerprint}{weights_hash}".encode()).hexdigest()[:16]
    write_json(paths.lane_model(TUNED), asdict(replace(model, fingerprint=fingerprint)))
