"""The report's account of the tuned encoder and the fitted rule."""

from collections.abc import Iterator, Mapping
from typing import Any

from ways_pipeline import paths
from ways_pipeline.json_files import read_json
from ways_pipeline.report.markup import number
from ways_runtime.embedding.encoder import ENGLISH, TUNED
from ways_runtime.text.safe import plain, table

Json = Mapping[str, Any]


def tuning_section() -> Iterator[str]:
    if not paths.TUNING_SUMMARY.exists():
        return
    summary = read_json(paths.TUNING_SUMMARY)
    yield "## The tuned encoder"
    yield (
        f"It was tuned on {summary['pairs']} pairs. On practice libraries that it never saw, this "
        "is how often an example prompt is closest to its own way's text."
    )
    rows = summary["ranks_first"].items()
    yield table(
        ["Library", "Stock", "Tuned"],
        ((name, number(by_lane[ENGLISH]), number(by_lane[TUNED])) for name, by_lane in rows),
    )


def rule_section(summary: Json) -> Iterator[str]:
    yield "## The fitted rule"
    yield f"It {'ships' if summary['ships'] else '**does not ship**'}: {plain(summary['reason'])}."
    for lane, fit in summary["lanes"].items():
        yield f"### On lane {lane}"
        yield (
            f"Fitted on {fit['training_turns']} turns of this library and the held-out practice "
            f"libraries. The threshold is {fit['threshold']} for prompts, and "
            f"{fit['command_threshold']} for commands."
        )
        yield f"Affinity: {_listed(fit['affinity'])}. Weights: {_listed(fit['weights'])}."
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


def _listed(weights: Mapping[str, float]) -> str:
    return ", ".join(f"{name} {weight:.2f}" for name, weight in weights.items())
