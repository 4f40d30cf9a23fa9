"""The report's account of the whole rule on labelled turns."""

from collections.abc import Iterator, Mapping
from typing import Any

from ways_pipeline import paths
from ways_pipeline.report.figures import draw_recall, draw_sweeps
from ways_pipeline.report.markup import number
from ways_runtime.evaluation.figures import FIGURES
from ways_runtime.text.safe import table

Json = Mapping[str, Any]

_FIGURE_NAMES = ["Recall", "Precision", "F1", "Quiet"]
_OF_REAL_USE = {"mid-session", "bash"}


def turn_metrics(evaluation: Json) -> dict[str, Any]:
    def known(summary: Json) -> dict[str, float]:
        return {name: summary[name] for name in FIGURES if summary[name] is not None}

    metrics: dict[str, Any] = {}
    for rule, splits in evaluation["rules"].items() if evaluation["turns"] else ():
        metrics[rule] = {split: known(summary) for split, summary in splits.items()}
        for kind in _OF_REAL_USE & splits["test"]["by_kind"].keys():
            metrics[rule][f"test {kind}"] = known(splits["test"]["by_kind"][kind])
        metrics[rule] = dict(sorted(metrics[rule].items()))
    return metrics


def turns_section(evaluation: Json) -> Iterator[str]:
    yield "## The whole rule on labelled turns"
    if not evaluation["turns"]:
        yield f"Skipped: there are no labelled turns in {paths.PROBES} or in golden sidecars."
        return
    yield (
        f"The bundle's default is the **{evaluation['default_rule']}** rule. Thresholds and floors "
        "use the validation turns; the test turns are only reported. A turn in another language "
        "counts only if the bundle's `language` reads it, but its language's row is always "
        "in localized mode. [decisions.tsv](decisions.tsv) lists what fired on each held-out turn."
    )
    yield table(
        ["Rule", "Split", "Turns", *_FIGURE_NAMES, "Fires a turn", "Characters a turn"],
        (
            (rule, split, s["turns"], *_figures(s), s["fires_per_turn"], s["characters_per_turn"])
            for rule, splits in evaluation["rules"].items()
            for split, s in splits.items()
        ),
    )
    test = {rule: splits["test"] for rule, splits in evaluation["rules"].items()}
    if test["reference"]["turns"]:
        yield from _test_breakdowns(test)
    sweeps = evaluation["sweeps"]
    if sweeps:
        draw_sweeps(paths.REPORTS / "figures" / "gates.png", sweeps)
        yield "### The thresholds of late interaction"
        turns = next(iter(sweeps.values()))[0]["turns"]
        yield f"The reference rule, on the {turns} validation turns that late interaction decides."
        yield "![Precision and recall as each threshold moves](figures/gates.png)"


def _test_breakdowns(test: Mapping[str, Json]) -> Iterator[str]:
    draw_recall(
        paths.REPORTS / "figures" / "recall.png", {r: s["by_kind"] for r, s in test.items()}
    )
    yield "![Recall by kind of turn](figures/recall.png)"
    for group in ("kind", "language", "channel"):
        yield f"### Test turns by {group}"
        if group == "channel":
            yield "Each row counts one channel's fires as if there were no others."
        rows = (
            (name, rule, scores["turns"], *_figures(scores), *_cost(scores))
            for rule, summary in test.items()
            for name, scores in summary[f"by_{group}"].items()
        )
        header = [group.title(), "Rule", "Turns", *_FIGURE_NAMES, "Fires a turn", "Characters"]
        yield table(header, sorted(rows, key=lambda row: str(row[0])))

    yield "### Where expected ways were lost"
    stages = sorted({stage for summary in test.values() for stage in summary["lost_at"]})
    yield table(
        ["Outcome", *test],
        ((stage, *(s["lost_at"].get(stage, 0) for s in test.values())) for stage in stages),
    )
    yield "### Ways most often confused"
    yield table(
        ["Rule", "Expected", "Fired", "Turns"],
        (
            (rule, row["expected"] or "(nothing)", row["fired"], row["turns"])
            for rule, summary in test.items()
            for row in summary["confusions"]
        ),
    )


def _figures(scores: Json) -> list[str]:
    return [number(scores[name], scores["intervals"][name], digits=2) for name in FIGURES]


def _cost(scores: Json) -> list[object]:
    return [scores["fires_per_turn"], scores.get("characters_per_turn", "")]
