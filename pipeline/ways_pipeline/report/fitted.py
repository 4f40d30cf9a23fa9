"""The report's account of the tuned encoders and the fitted numbers."""

from collections.abc import Iterator, Mapping
from typing import Any

from ways_pipeline import paths
from ways_pipeline.json_files import read_json
from ways_pipeline.report.figures import draw_reliabilities
from ways_pipeline.report.markup import number
from ways_runtime.embedding.encoder import TUNED_LANE
from ways_runtime.text.safe import plain, table

Json = Mapping[str, Any]


def reliability_section(summary: Json) -> Iterator[str]:
    for fit in summary["lanes"].values():
        if "reliability" in fit:
            draw_reliabilities(paths.REPORTS / "figures/libraries.png", fit["reliability"])
            yield (
                "A probability should mean the same in any library. All panels but the first are "
                "of practice libraries that no encoder was tuned on. Where a panel is named by its "
                "size, the ways have no examples."
            )
            yield "![Reliability by kind of library](figures/libraries.png)"


def fit_details(summary: Json, sections: Json) -> Iterator[str]:
    yield "# What was tuned and fitted"
    for stock, tuned in TUNED_LANE.items():
        yield from _tuning(stock, tuned)
    yield "## The fitted rule"
    yield f"It {'ships' if summary['ships'] else '**does not ship**'}: {plain(summary['reason'])}."
    counts = ((lane, fit["training_turns"]) for lane, fit in summary["lanes"].items())
    if summary["lanes"]:
        yield table(["Lane", "Turns fitted on"], counts)
    yield "[fire-rule.json](../fire-rule.json) has the weights and the thresholds."
    for lane, fit in summary["lanes"].items():
        if "ablation" in fit:
            yield from _parts(lane, fit)
    if sections:
        yield "## The ranking of sections"
        yield table(["Feature", "Weight"], ((k, number(v)) for k, v in sections["weights"].items()))


def _tuning(stock: str, tuned: str) -> Iterator[str]:
    path = paths.tuning_summary(paths.encoder(tuned))
    if not path.exists():
        return
    summary = read_json(path)
    yield f"## The `{tuned}` encoder"
    yield (
        f"It was tuned on {summary['pairs']} pairs. On practice libraries that it never saw, this "
        "is how often an example prompt is closest to its own way's text."
    )
    rows = summary["ranks_first"].items()
    yield table(
        ["Library", "Stock", "Tuned"],
        ((name, number(by_lane[stock]), number(by_lane[tuned])) for name, by_lane in rows),
    )


def _parts(lane: str, fit: Json) -> Iterator[str]:
    yield f"### What each part adds, on lane {lane}"
    yield (
        "Each row is fitted again without one part, and measured on the validation prompts. "
        "A part earns its place if the loss rises without it."
    )
    yield table(
        ["Without", "Log loss a turn"],
        ((row["without"] or "(nothing)", number(row["log_loss"])) for row in fit["ablation"]),
    )
    yield (
        "How often the expected way ranks first, on the held-out practice libraries' "
        "validation turns, by the most examples that a way may keep:"
    )
    yield table(
        ["Examples", "Direct", "Situational"],
        (
            (row["examples"], number(row["direct"]), number(row["situational"]))
            for row in fit["by_examples"]
        ),
    )
