"""One lane's part of the report: its curve, how good it is, and where it is worst."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import roc_curve

from ways_pipeline import paths
from ways_pipeline.fitting.curve import auc
from ways_pipeline.json_files import read_json
from ways_pipeline.params import Params
from ways_pipeline.report.figures import draw_lane
from ways_pipeline.report.markup import number
from ways_runtime.bundle.manifest import Curve
from ways_runtime.text.safe import one_line, plain, table

_PLOT_COLUMNS = {
    "curve": ["cosine", "probability"],
    "roc": ["false_positive_rate", "true_positive_rate"],
    "reliability": ["predicted", "observed", "probes"],
}


def lane_metrics(lane: str) -> dict[str, Any]:
    fit = read_json(paths.fit(lane))
    curve, held_out = fit["curve"] or {}, fit.get("cross_validated") or {}
    metrics = {
        "model": fit["model"],
        **{key: curve.get(key) for key in ("a", "b", "auc", "n")},
        "borrowed": curve.get("borrowed") or None,
        "cross_validated_auc": held_out.get("auc"),
        **{key: held_out.get(key) for key in ("brier", "calibration_error")},
    }
    return {key: value for key, value in metrics.items() if value is not None}


def lane_section(lane: str, params: Params) -> Iterator[str]:
    """Also writes the lane's figure and plot data."""
    fit, scores = read_json(paths.fit(lane)), pd.read_parquet(paths.probe_scores(lane))
    curve = Curve(**fit["curve"]) if fit["curve"] else None
    plots = _plots(fit, curve, scores)
    for name, data in plots.items():
        data.round(4).to_csv(paths.REPORTS / "plots" / f"{name}-{lane}.csv", index=False)

    yield f"### Lane {lane}"
    yield f"Model: {plain(fit['model'])}."
    if fit["rejected"]:
        yield f"**The fit was rejected**, since {plain(fit['rejected'])}."
    if curve is None:
        return
    if curve.borrowed:
        yield "**The curve is borrowed** from the starter library. No probe has tested it here."
        yield table(["Figure", "Value"], _curve_rows(curve, params))
        return
    if fit["separable"]:
        yield (
            "**The probes are separable**, so the fit used softened labels to keep its slope "
            "finite. Add harder negatives before you trust its probabilities."
        )
    draw_lane(paths.REPORTS / "figures" / f"lane-{lane}.png", curve, scores, plots, params.runtime)
    yield f"![Calibration curve, ROC and reliability of lane {lane}](figures/lane-{lane}.png)"
    yield table(["Figure", "Value"], [*_curve_rows(curve, params), *_quality_rows(fit)])


def lane_details(lane: str, params: Params) -> Iterator[str]:
    scores = pd.read_parquet(paths.probe_scores(lane))
    if len(scores):
        yield f"## Lane {lane}"
        yield from _breakdowns(scores, params.report.rows)


def _plots(
    fit: Mapping[str, Any], curve: Curve | None, scores: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    rows: dict[str, Any] = {"reliability": (fit.get("cross_validated") or {}).get("reliability")}
    if curve:
        grid = np.linspace(0, 1, 51)
        rows["curve"] = np.column_stack([grid, curve.probability(grid)])
    if curve and len(scores):
        rows["roc"] = np.column_stack(roc_curve(scores["label"], curve.a * scores["cosine"])[:2])
    plots = {
        name: pd.DataFrame(rows.get(name), columns=columns)
        for name, columns in _PLOT_COLUMNS.items()
    }
    plots["reliability"]["ideal"] = plots["reliability"]["predicted"]
    return plots


def _curve_rows(curve: Curve, params: Params) -> Iterator[tuple[str, str]]:
    yield "a, b", f"{curve.a:.2f}, {curve.b:.2f}"
    for name, probability in (
        ("τ_s", params.runtime.semantic_fire_probability),
        ("τ_k", params.runtime.keyword_floor_probability),
    ):
        cosine = curve.cosine_at(probability) if curve.a > 0 else None
        yield f"Cosine at {name} = {probability:g}", number(cosine)


def _quality_rows(fit: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    held_out = fit["cross_validated"] or {}
    yield "Interval of the gate's AUC", "–".join(map(number, fit["auc_interval"] or ()))
    for name, key in (
        ("AUC", "auc"),
        ("Brier score", "brier"),
        ("Calibration error", "calibration_error"),
    ):
        yield f"{name}, cross-validated", number(held_out.get(key), held_out.get(f"{key}_interval"))


def _breakdowns(scores: pd.DataFrame, rows: int) -> Iterator[str]:
    scores = scores.assign(error=(scores["probability"] - scores["label"]).abs())

    def auc_of(group: pd.DataFrame) -> str:
        return number(auc(group["cosine"].to_numpy(), group["label"].to_numpy()))

    yield "### AUC by language"
    by_language = scores.groupby("lang")
    yield table(["Language", "Probes", "AUC"], ((k, len(g), auc_of(g)) for k, g in by_language))

    yield "### Weakest ways"
    yield "Error is the mean distance between a probe's probability and its label."
    ways = sorted(scores.groupby("way"), key=lambda item: -round(item[1]["error"].mean(), 3))
    yield table(
        ["Way", "Probes", "Error", "AUC"],
        ((way, len(g), number(g["error"].mean()), auc_of(g)) for way, g in ways[:rows]),
    )

    yield "### Worst probes"
    yield table(
        ["Prompt", "Way", "Label", "Cosine", "Probability"],
        (
            (
                one_line(p["prompt"], 120),
                p["way"],
                int(p["label"]),
                *map(number, (p["cosine"], p["probability"])),
            )
            for p in scores.nlargest(rows, "error").to_dict("records")
        ),
    )
