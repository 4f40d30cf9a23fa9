"""Write reports/. It succeeds on bad numbers too, since that is when reviewers need it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ways_pipeline import paths, tables
from ways_pipeline.json_files import read_json, write_json
from ways_pipeline.params import Params
from ways_pipeline.report import listings, turns
from ways_pipeline.report.fitted import fit_details, reliability_section
from ways_pipeline.report.lanes import lane_details, lane_metrics, lane_section
from ways_pipeline.report.locales import locale_section
from ways_pipeline.report.markup import verdict_blocks
from ways_pipeline.verdicts import verdicts
from ways_runtime.bundle.bundle import Bundle
from ways_runtime.bundle.numbers import RULE
from ways_runtime.evaluation import goldens
from ways_runtime.evaluation.figures import SECTION_FIGURES
from ways_runtime.library.labels import Probe
from ways_runtime.text.safe import plain, table

Json = Mapping[str, Any]

# A way is in trouble if it fires on no more than this share of its golden prompts.
_TROUBLE_SHARE = 0.6
_CONTENTS = (
    "More: [each way](details/ways.md), [both rules on every kind of turn](details/turns.md), "
    "[the probes](details/lanes.md), and [what was tuned and fitted](details/fit.md)."
)


def run(params: Params) -> None:
    for folder in (paths.REPORTS / "figures", paths.REPORTS / "plots", paths.DETAILS):
        folder.mkdir(parents=True, exist_ok=True)
    bundle, probes = Bundle(paths.CANDIDATE), tables.read_probes()
    evaluation, rule = read_json(paths.EVALUATION), read_json(paths.RULE_SUMMARY)
    sections, judged = read_json(paths.SECTIONS_SUMMARY), list(map(asdict, verdicts(params)))
    scores = [goldens.WayScore(**score) for score in evaluation["ways"]]
    _write(
        paths.REPORT,
        ["# Report"],
        verdict_blocks(judged),
        turns.headline(evaluation),
        _ways_in_trouble(scores, params.report.rows),
        [f"Brackets hold {params.bootstrap.confidence:.0%} bootstrap intervals. {_CONTENTS}"],
        turns.default_rule_section(evaluation),
        reliability_section(rule),
        turns.sections_section(sections),
        ["## Calibration, from cosine to probability"],
        ["The reference rule uses these curves. No way's probes are split between folds."],
        *(lane_section(lane, params) for lane in params.lanes),
    )
    _write(
        paths.DETAILS / "ways.md",
        _way_details(bundle, probes, scores),
        locale_section(bundle, params),
    )
    _write(paths.DETAILS / "turns.md", turns.turn_details(evaluation))
    _write(
        paths.DETAILS / "lanes.md",
        ["# The probes"],
        *(lane_details(n, params) for n in params.lanes),
    )
    _write(paths.DETAILS / "fit.md", fit_details(rule, sections))
    listings.write_ways(bundle.tree.ways, probes, scores)
    listings.write_decisions(tables.read_table(paths.DECISIONS))
    write_json(paths.VERDICTS, {"default_rule": evaluation["default_rule"], "verdicts": judged})
    _write_metrics(evaluation, sections, params)
    # The numbers are kept in git for reviewers, and so that other libraries can borrow them.
    numbers = paths.RULE / RULE
    paths.SHIPPED_RULE.write_text(numbers.read_text() if numbers.exists() else "{}\n")
    print(f"Wrote {paths.REPORT}")


def _write(path: Path, *parts: Iterable[str]) -> None:
    path.write_text("\n\n".join(block for part in parts for block in part) + "\n", encoding="utf-8")


def _write_metrics(evaluation: Json, sections: Json, params: Params) -> None:
    """The headline is DVC's, and few enough figures to fit a terminal."""
    calibration = {lane: lane_metrics(lane) for lane in params.lanes}
    metrics = {"calibration": calibration, **turns.turn_metrics(evaluation)}
    if sections:
        metrics["sections"] = {name: sections["figures"][name] for name in SECTION_FIGURES}
    write_json(paths.METRICS, metrics)
    headline = {f"auc_{lane}": fit["auc"] for lane, fit in calibration.items() if "auc" in fit}
    headline |= metrics.get(evaluation["default_rule"], {}).get("test", {})
    write_json(paths.HEADLINE, {name: round(value, 3) for name, value in headline.items()})


def _ways_in_trouble(scores: Sequence[goldens.WayScore], most: int) -> Iterator[str]:
    troubled = [s for s in scores if s.goldens and s.fired <= _TROUBLE_SHARE * s.goldens]
    yield "## Ways in trouble"
    if not troubled:
        yield f"None fires on only {_TROUBLE_SHARE:.0%} of its golden prompts, or fewer."
        return
    yield (
        f"Ways that miss many of their golden prompts: {len(troubled)}. "
        "The worst come first, and `ways check` says why."
    )
    yield table(goldens.HEADER, (score.row() for score in troubled[:most]))


def _way_details(
    bundle: Bundle, probes: Sequence[Probe], scores: Sequence[goldens.WayScore]
) -> Iterator[str]:
    counts, probed = bundle.manifest.counts, {probe.way for probe in probes}
    unprobed = [way.id for way in bundle.tree.ways if way.embeddable and way.id not in probed]
    yield "# Each way"
    yield (
        f"Of {counts['ways']} ways, {counts['embeddable']} are embeddable, and {len(probes)} "
        f"probes cover {len(probed)} of those. [ways.tsv](../ways.tsv) lists their triggers."
    )
    yield f"Embeddable ways with no probe: {', '.join(map(plain, unprobed)) or 'none'}."
    warnings = read_json(paths.PARSE_NOTES)["warnings"]
    if warnings:
        yield f"Warnings: {', '.join(f'{kind} ({count})' for kind, count in warnings.items())}."
    yield "## On the golden prompts"
    yield "Under the default rule, worst first."
    yield table(goldens.HEADER, (score.row() for score in scores))
