"""Make a tuned lane: the stock encoder, plus a small difference that is kept in git.

Training takes long, so it reads the library only when there is no difference yet.
"""

import hashlib
import shutil
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download

from ways_pipeline import paths
from ways_pipeline.encoders import lane_model
from ways_pipeline.json_files import read_json, write_json
from ways_pipeline.libraries import FOR_TUNING, practice_library, turn_key
from ways_pipeline.params import Params
from ways_pipeline.stages.parse import read_sources
from ways_pipeline.tuning.contest import contest
from ways_pipeline.tuning.pairs import course_of, turns_to_tune_on
from ways_runtime.bundle.manifest import file_hash
from ways_runtime.bundle.recipe import DIFFERENCE, RECIPE, Recipe, write_difference
from ways_runtime.embedding.encoder import ENGLISH, GRAPH, TUNED_LANE, WEIGHTS
from ways_runtime.problems import WaysError


def run(params: Params, stock: str) -> None:
    tuned = TUNED_LANE[stock]
    for folder in (paths.OWN_TUNING / stock, paths.encoder(tuned)):
        folder.mkdir(parents=True, exist_ok=True)
    reason = _make_tuned(stock, params)
    print(f"There is no `{tuned}` lane, since {reason}" if reason else f"The `{tuned}` lane ships")


def _make_tuned(stock: str, params: Params) -> str:
    """Returns why there is no such lane, or nothing if there is."""
    source, lane = params.tune_encoder.source, paths.encoder(TUNED_LANE[stock])
    if source == "none":
        return "`tune_encoder.source` is `none`"
    if not (paths.encoder(stock) / RECIPE).exists():
        return "its model has no recipe to add a difference to"
    kept = paths.OWN_TUNING / stock
    if source == "borrow":
        kept = paths.starter() / kept
    elif paths.tuning_summary(kept).exists():
        _refuse_other_parameters(stock, kept, params)
    else:
        _tune(stock, kept, params)
    reason = _objection(stock, read_json(paths.tuning_summary(kept)))
    shutil.rmtree(lane)
    lane.mkdir()
    if not reason:
        _make_lane(stock, kept / DIFFERENCE)
        for record in (paths.tuning_summary, paths.tuned_on):
            shutil.copyfile(record(kept), record(lane))
    return reason


def _refuse_other_parameters(stock: str, kept: Path, params: Params) -> None:
    """Otherwise dvc.lock would record values that the weights were not trained with."""
    used = read_json(paths.tuning_summary(kept))["params"]
    changed = [
        f"{name} is {value}, and was {used.get(name)}"
        for name, value in params.tune_encoder.for_lane(stock)
        if value != used.get(name)
    ]
    if changed:
        raise WaysError(
            f"{paths.PARAMS}: the `{stock}` encoder in {kept} was tuned with other `tune_encoder` "
            f"values ({'; '.join(changed)}); delete that folder to train again, "
            "or put the values back"
        )


def _objection(stock: str, summary: Mapping[str, Any]) -> str:
    model = lane_model(stock)
    if (summary["model"], summary["revision"]) != (model.model, model.revision):
        return f"the difference was made for {summary['model']} at {summary['revision']}"
    if not summary["wins"]:
        return "it did not beat the stock encoder on libraries that it never saw"
    return ""


def _tune(stock: str, kept: Path, params: Params) -> None:
    from ways_pipeline.tuning.train import train  # Only this needs torch.

    this_library, problems = read_sources(params)
    problems.raise_errors()
    libraries = [
        replace(library, turns=turns_to_tune_on(library.turns))
        for library in (this_library, *map(practice_library, FOR_TUNING))
    ]
    courses = [
        course_of(library, params.text, multilingual=stock != ENGLISH) for library in libraries
    ]
    training = params.tune_encoder.for_lane(stock)
    write_difference(kept / DIFFERENCE, train(params.lanes[stock], courses, training))
    _make_lane(stock, kept / DIFFERENCE)
    keys = sorted({turn_key(turn) for library in libraries for turn in library.turns})
    paths.tuned_on(kept).write_text("".join(f"{key}\n" for key in keys))
    model = lane_model(stock)
    summary: dict[str, Any] = {
        "model": model.model,
        "revision": model.revision,
        "params": training.model_dump(),
        "pairs": sum(len(course.pairs) for course in courses),
        **contest(stock, params.text),
    }
    write_json(paths.tuning_summary(kept), summary)


def _make_lane(stock: str, difference: Path) -> None:
    """By the very steps that `ways install` takes with a thin bundle."""
    source, lane = paths.encoder(stock), paths.encoder(TUNED_LANE[stock])
    shutil.copyfile(source / GRAPH, lane / GRAPH)
    shutil.copyfile(difference, lane / DIFFERENCE)
    recipe = Recipe.read(source / RECIPE)
    hub_files = {
        name: Path(hf_hub_download(recipe.model, name, revision=recipe.revision))
        for name in recipe.hub_hashes
    }
    recipe.follow(hub_files, lane)
    weights_hash = file_hash(lane / WEIGHTS)
    replace(recipe, weights_hash=weights_hash).write(lane / RECIPE)
    model = lane_model(stock)
    fingerprint = hashlib.sha256(f"{model.fingerprint}{weights_hash}".encode()).hexdigest()[:16]
    write_json(paths.lane_model(TUNED_LANE[stock]), asdict(replace(model, fingerprint=fingerprint)))
