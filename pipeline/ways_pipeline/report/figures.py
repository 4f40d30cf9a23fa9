"""The report's images. No text of a user's is drawn in them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ways_runtime.bundle.manifest import Curve
from ways_runtime.settings import Settings
from ways_runtime.text.safe import one_line

_BLUE, _ORANGE, _INK, _GREY = "#0072B2", "#D55E00", "#222222", "#8A8A8A"


def draw_lane(
    path: Path,
    curve: Curve,
    scores: pd.DataFrame,
    plots: Mapping[str, pd.DataFrame],
    settings: Settings,
) -> None:
    figure = Figure(figsize=(13, 4.2), layout="constrained")
    curve_axes, roc_axes, reliability_axes = figure.subplots(1, 3, width_ratios=[1.6, 1, 1])
    _draw_curve(curve_axes, curve, scores, settings)
    _draw_roc(roc_axes, plots["roc"], curve)
    _draw_reliability(
        reliability_axes, plots["reliability"], "probes", "probability, cross-validated"
    )
    _save(figure, path)


def draw_sweeps(path: Path, sweeps: Mapping[str, Sequence[Mapping[str, Any]]]) -> None:
    figure = Figure(figsize=(13, 3.8), layout="constrained")
    row = figure.subplots(1, len(sweeps), sharey=True, squeeze=False)[0]
    for axes, (gate, points) in zip(row, sweeps.items(), strict=True):
        table = pd.DataFrame(points)
        for name, colour in (("precision", _BLUE), ("recall", _ORANGE)):
            axes.plot(table["value"], table[name].astype(float), "o-", color=colour, label=name)
        shipped = table.loc[table["shipped"], "value"].item()
        axes.axvline(shipped, color=_INK, linestyle="--", linewidth=1, label="shipped")
        axes.set(xlabel=gate, ylim=(0, 1))
        axes.grid(alpha=0.25)
    row[0].legend(frameon=False, loc="upper right")
    figure.suptitle("Precision and recall as each late-interaction gate moves")
    _save(figure, path)


def draw_operating(path: Path, operating: Mapping[str, Any], recall: str, rows: str) -> None:
    """Precision against recall, with the threshold marked, beside reliability."""
    figure = Figure(figsize=(10, 4.2), layout="constrained")
    curve_axes, reliability_axes = figure.subplots(1, 2)
    curve = pd.DataFrame(operating["curve"]).astype(float).dropna(subset=["recall", "precision"])
    curve_axes.plot(curve["recall"], curve["precision"], color=_BLUE, linewidth=2)
    point = (operating["shipped"]["recall"], operating["shipped"]["precision"])
    if None not in point:
        curve_axes.plot(*point, "o", color=_ORANGE, markersize=9)
        side = 1 if point[0] < 0.5 else -1
        note = f"as shipped, at p ≥ {' or '.join(f'{t:.2f}' for t in operating['thresholds'])}"
        curve_axes.annotate(
            note,
            point,
            (8 * side, 12 * side),
            textcoords="offset points",
            ha="left" if side > 0 else "right",
        )
    curve_axes.set(xlabel=recall, ylabel="precision", xlim=(0, 1.02), ylim=(0, 1.08))
    curve_axes.set_title(f"Precision against {recall}")
    curve_axes.grid(alpha=0.25)
    bins = pd.DataFrame(operating["reliability"], columns=["predicted", "observed", "pairs"])
    _draw_reliability(reliability_axes, bins, "pairs", "probability")
    figure.suptitle(rows)
    _save(figure, path)


def draw_reliabilities(path: Path, by_group: Mapping[str, Sequence[Mapping[str, Any]]]) -> None:
    figure = Figure(figsize=(13, 6.6), layout="constrained")
    grid = figure.subplots(2, (len(by_group) + 1) // 2, sharey=True, squeeze=False).flatten()
    for axes, (group, bins) in zip(grid, by_group.items(), strict=False):
        columns = ["predicted", "observed", "pairs"]
        _draw_reliability(axes, pd.DataFrame(bins, columns=columns), "pairs", "probability")
        axes.set(title=group)
        axes.label_outer()
    for axes in grid[len(by_group) :]:
        axes.set_visible(False)
    figure.suptitle("Reliability by kind of library, on the validation prompts, with bin counts")
    _save(figure, path)


def draw_recall(path: Path, by_kind: Mapping[str, Mapping[str, Any]]) -> None:
    """Every kind of turn that expects a way, weakest on top."""
    kinds = [kind for kind, scores in by_kind.items() if scores["recall"] is not None]
    kinds.sort(key=lambda kind: -by_kind[kind]["recall"])
    recall = np.array([by_kind[kind]["recall"] for kind in kinds])
    bounds = np.array([by_kind[kind]["intervals"]["recall"] for kind in kinds]).reshape(-1, 2)
    figure = Figure(figsize=(8, 1.2 + 0.35 * len(kinds)), layout="constrained")
    axes = figure.subplots()
    axes.barh(range(len(kinds)), recall, 0.6, xerr=np.abs(bounds.T - recall), color=_BLUE)
    labels = [f"{one_line(kind, 30)} ({by_kind[kind]['turns']} turns)" for kind in kinds]
    axes.set_yticks(range(len(kinds)), labels, parse_math=False)
    axes.set(xlabel="recall", xlim=(0, 1.02), title="Recall by kind of turn, on the test turns")
    _save(figure, path)


def _draw_curve(axes: Axes, curve: Curve, scores: pd.DataFrame, settings: Settings) -> None:
    low, high = min(scores["cosine"].min(), 0) - 0.02, max(scores["cosine"].max(), 0.6) + 0.02
    counts = axes.twinx()
    for label, name, colour in ((False, "not this way", _ORANGE), (True, "this way", _BLUE)):
        cosines = scores.loc[scores["label"] == label, "cosine"]
        counts.hist(
            cosines, np.linspace(low, high, 36).tolist(), color=colour, alpha=0.45, label=name
        )
    counts.set(ylabel="probes")
    counts.figure.legend(frameon=False, loc="outside lower left", ncols=2)
    axes.set_zorder(counts.get_zorder() + 1)
    axes.patch.set_visible(False)

    grid = np.linspace(low, high, 200)
    axes.plot(grid, curve.probability(grid), color=_INK, linewidth=2)
    marks = {"τ_s": settings.semantic_fire_probability, "τ_k": settings.keyword_floor_probability}
    for name, probability in marks.items():
        axes.axhline(probability, color=_GREY, linestyle=":", linewidth=1)
        note = f"{name} = {probability:g}"
        if curve.a > 0 and low < (cosine := curve.cosine_at(probability)) < high:
            axes.plot([cosine, cosine], [0, probability], "o--", color=_INK, markevery=[1], lw=1)
            note += f" at cosine {cosine:.2f}"
        backing = {"facecolor": "white", "edgecolor": "none", "alpha": 0.85, "pad": 1.5}
        axes.text(high - 0.01, probability + 0.02, note, ha="right", bbox=backing)
    title = f"g(s) = sigmoid({curve.a:.2f} s {'−' if curve.b < 0 else '+'} {abs(curve.b):.2f})"
    axes.set(title=title, xlabel="cosine s", ylabel="probability", xlim=(low, high), ylim=(0, 1.02))


def _draw_roc(axes: Axes, roc: pd.DataFrame, curve: Curve) -> None:
    _unit_square(axes)
    axes.plot(roc["false_positive_rate"], roc["true_positive_rate"], color=_BLUE, linewidth=2)
    title = f"ROC, AUC {curve.auc:.3f}"
    axes.set(title=title, xlabel="false positive rate", ylabel="true positive rate")


def _draw_reliability(axes: Axes, bins: pd.DataFrame, counted: str, label: str) -> None:
    _unit_square(axes)
    axes.plot(bins["predicted"], bins["observed"], "o-", color=_BLUE)
    for predicted, observed, count in bins[["predicted", "observed", counted]].to_numpy():
        offset = (-3, 7) if observed >= predicted else (5, -13)
        axes.annotate(
            f"{count:.0f}", (predicted, observed), offset, textcoords="offset points", ha="center"
        )
    title = "Reliability, with bin counts"
    axes.set(title=title, xlabel=label, ylabel="share that were positive")


def _unit_square(axes: Axes) -> None:
    axes.plot([0, 1], [0, 1], color=_GREY, linestyle="--", linewidth=1)
    axes.set(xlim=(-0.06, 1.06), ylim=(-0.1, 1.12))
    axes.grid(alpha=0.25)


def _save(figure: Figure, path: Path) -> None:
    figure.savefig(path, dpi=100, metadata={"Software": None})
