"""The report's account of the rules on labelled turns, and of the sections."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from ways_pipeline import paths
from ways_pipeline.report.figures import draw_operating, draw_recall, draw_sweeps
from ways_pipeline.report.markup import number
from ways_runtime.evaluation.figures import FIGURES, SECTION_FIGURES
from ways_runtime.text.safe import table

Json = Mapping[str, Any]

_FIGURE_NAMES = ["Recall", "Precision", "F1", "Quiet"]
_COST_NAMES = ["Fires a turn", "Characters a turn"]
_OF_REAL_USE = {"mid-session": "Prompts in mid-conversation", "bash": "Commands"}
_FIGURES = paths.REPORTS / "figures"


def turn_metrics(evaluation: Json) -> dict[str, Any]:
    def known(summary: Json) -> dict[str, float]:
        return {name: summary[name] for name in FIGURES if summary[name] is not None}

    metrics: dict[str, Any] = {}
    for rule, splits in evaluation["rules"].items() if evaluation["turns"] else ():
        metrics[rule] = {split: known(summary) for split, summary in splits.items()}
        for kind in _OF_REAL_USE.keys() & splits["test"]["by_kind"].keys():
            metrics[rule][f"test {kind}"] = known(splits["test"]["by_kind"][kind])
        metrics[rule] = dict(sorted(metrics[rule].items()))
    return metrics


def headline(evaluation: Json) -> Iterator[str]:
    test = _default_on_test(evaluation)
    yield f"## The {evaluation['default_rule']} rule, which users run"
    if not test["turns"]:
        yield f"There are no test turns in {paths.PROBES} or in golden sidecars."
        return
    groups = {"All": test}
    groups |= {
        n: test["by_kind"][kind] for kind, n in _OF_REAL_USE.items() if kind in test["by_kind"]
    }
    yield table(
        ["Test turns", "Count", *_FIGURE_NAMES, *_COST_NAMES],
        ((name, s["turns"], *_figures(s), *_cost(s)) for name, s in groups.items()),
    )


def default_rule_section(evaluation: Json) -> Iterator[str]:
    """Also writes its figures and plot data."""
    test, operating = _default_on_test(evaluation), evaluation["operating"]
    curve = pd.DataFrame(operating.get("curve"), columns=["threshold", "recall", "precision"])
    curve.dropna().to_csv(paths.REPORTS / "plots/precision-recall.csv", index=False)
    bins = pd.DataFrame(operating.get("reliability"), columns=["predicted", "observed", "pairs"])
    bins.assign(ideal=bins["predicted"]).to_csv(
        paths.REPORTS / "plots/reliability.csv", index=False
    )
    if not test["turns"]:
        return
    yield "## The default rule, closer up"
    if operating:
        rows = f"The {operating['turns']} test prompts, by the prompt alone"
        draw_operating(_FIGURES / "default-rule.png", operating, "recall", rows)
        yield "![Precision against recall, and reliability](figures/default-rule.png)"
    draw_recall(_FIGURES / "recall.png", test["by_kind"])
    yield "![Recall by kind of turn](figures/recall.png)"
    if test["confusions"]:
        yield "The ways that were most often confused, on the test turns:"
        rows_of = (
            (r["expected"] or "(nothing)", r["fired"], r["turns"]) for r in test["confusions"]
        )
        yield table(["Expected", "Fired", "Turns"], rows_of)


def sections_section(summary: Json) -> Iterator[str]:
    if not summary:
        return
    figures = summary["figures"]
    yield "## Sections of a team's documents"
    yield (
        f"On the {figures['turns']} prompts of {summary['repositories']} practice repositories, by "
        "the prompt alone. Each repository is ranked by weights that were fitted on the others."
    )
    costs = ("pointers_per_turn", "characters_per_turn")
    yield table(
        [*map(str.title, SECTION_FIGURES), "Pointers a turn", "Characters a turn"],
        [
            [
                *(number(figures[n], figures["intervals"][n], digits=2) for n in SECTION_FIGURES),
                *(number(figures[name], digits=1) for name in costs),
            ]
        ],
    )
    draw_operating(_FIGURES / "sections.png", summary, "needs given", "Sections that arrive whole")
    yield "![Precision against the needs given, and reliability](figures/sections.png)"


def turn_details(evaluation: Json) -> Iterator[str]:
    yield "# Both rules on labelled turns"
    yield (
        "Thresholds and floors use the validation turns, and the test turns are only reported. A "
        "turn in another language counts only if the bundle's `language` names one, but has its "
        "language's row all the same. [decisions.tsv](../decisions.tsv) lists what fired on each."
    )
    for rule, splits in evaluation["rules"].items():
        test = splits["test"]
        groups = {"validation": splits["validation"], "test": test}
        groups["test, by the prompt alone"] = test["first_look"]
        for group in ("kind", "language", "channel"):
            groups |= {f"test, {group} {name}": s for name, s in test[f"by_{group}"].items()}
        if rule == evaluation["default_rule"]:
            for on_the_first_page in ("test", *(f"test, kind {kind}" for kind in _OF_REAL_USE)):
                groups.pop(on_the_first_page, None)
        yield f"## The {rule} rule"
        yield "A channel's row counts its fires as if there were no others."
        yield table(
            ["Turns", "Count", *_FIGURE_NAMES, *_COST_NAMES],
            ((name, s["turns"], *_figures(s), *_cost(s)) for name, s in groups.items()),
        )
        yield table(["Expected ways of test turns were lost as", "Times"], test["lost_at"].items())
    if evaluation["sweeps"]:
        draw_sweeps(_FIGURES / "gates.png", evaluation["sweeps"])
        turns = next(iter(evaluation["sweeps"].values()))[0]["turns"]
        yield "## The thresholds of late interaction"
        yield f"The reference rule, on the {turns} validation turns that late interaction decides."
        yield "![Precision and recall as each threshold moves](../figures/gates.png)"


def _default_on_test(evaluation: Json) -> Json:
    test: Json = evaluation["rules"][evaluation["default_rule"]]["test"]
    return test


def _figures(scores: Json) -> list[str]:
    return [number(scores[name], scores["intervals"][name], digits=2) for name in FIGURES]


def _cost(scores: Json) -> list[object]:
    return [number(scores["fires_per_turn"], digits=2), scores.get("characters_per_turn", "")]
