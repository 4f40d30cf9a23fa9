"""Lay out the candidate bundle."""

import json
import shutil
from collections.abc import Sequence

from ways_pipeline import paths, tables
from ways_pipeline.encoders import built_lanes, lane_model, link_or_copy
from ways_pipeline.json_files import read_json
from ways_pipeline.params import Params
from ways_pipeline.verdicts import lane_failure
from ways_runtime.bundle.bundle import WAYS_FOLDER, WAYS_INDEX, way_record
from ways_runtime.bundle.manifest import Curve, Manifest
from ways_runtime.bundle.recipe import DIFFERENCE, RECIPE
from ways_runtime.embedding.encoder import ENGLISH, FILES
from ways_runtime.embedding.vectors import aliases_on, load_vectors
from ways_runtime.library.walk import Walker
from ways_runtime.library.way import Way
from ways_runtime.problems import Problems
from ways_runtime.settings import CORE_ID


def run(params: Params) -> None:
    shutil.rmtree(paths.CANDIDATE, ignore_errors=True)
    ways = tables.read_ways()
    embeddable = [way for way in ways if way.embeddable]
    counts = {"ways": sum(way.id != CORE_ID for way in ways), "embeddable": len(embeddable)}
    _copy_ways()
    (paths.CANDIDATE / WAYS_INDEX).write_text(json.dumps(list(map(way_record, ways))) + "\n")

    for lane in built_lanes(params):
        shutil.copytree(paths.vectors(lane), paths.CANDIDATE / lane)
        for name in (*FILES, RECIPE, DIFFERENCE):
            source = paths.encoder(lane) / name
            if source.exists():
                link_or_copy(source, paths.CANDIDATE / lane / name)

    curves, uncalibrated = {}, {}
    for lane in params.lanes:
        counts[f"corpus_{lane}"] = _write_corpus(embeddable, lane)
        fit = read_json(paths.fit(lane))
        failure = lane_failure(fit, params.gate.auc_floor)
        if failure:
            uncalibrated[lane] = failure
        else:
            curves[lane] = Curve(**fit["curve"])

    Manifest(
        lanes={lane: lane_model(lane) for lane in built_lanes(params)},
        calibration=curves,
        uncalibrated=uncalibrated,
        late_interaction=params.late_interaction,
        text=params.text,
        runtime={key: params.runtime.get(key) for key in params.runtime.sources},
        counts=counts,
    ).write(paths.CANDIDATE)


def _copy_ways() -> None:
    """Whole folders, since a way may point at the files beside it."""
    for folder, _ in Walker(tables.CORE_ROOT).walk(Problems()):
        for path in folder.files.values():
            target = paths.CANDIDATE / WAYS_FOLDER / path.relative_to(paths.WAYS)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, target)
            target.chmod(0o755 if path.stat().st_mode & 0o100 else 0o644)


def _write_corpus(ways: Sequence[Way], lane: str) -> int:
    vectors = load_vectors(paths.vectors(lane))
    rows = [
        {
            "id": way.id,
            **({} if lane == ENGLISH else {"lang": alias.lang}),
            "description": alias.description,
            "vocabulary": alias.vocabulary,
            "embedding": vector.astype(float).round(8).tolist(),
        }
        for way in ways
        for alias, vector in zip(aliases_on(lane, way), vectors[way.digest].aliases, strict=True)
    ]
    lines = (json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    (paths.CANDIDATE / f"ways-corpus-{lane}.jsonl").write_text("".join(lines), encoding="utf-8")
    return len(rows)
