"""Write reports/. It succeeds on bad numbers too, since that is when reviewers need it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ways_pipeline import paths, tables
from ways_pipeline.json_files import read_json, write_json
from ways_pipeline.params import Params
from ways_pipeline.report import listings
from ways_pipeline.report.fitted import rule_section, tuning_section
from ways_pipeline.report.lanes import lane_metrics, lane_section
from ways_pipeline.report.locales import locale_section
from ways_pipeline.report.turns import turn_metrics, turns_section
from ways_pipeline.verdicts import verdicts
from ways_runtime.bundle.bundle import Bundle
from ways_runtime.bundle.numbers import RULE
from ways_runtime.evaluation import goldens
from ways_runtime.library.labels import Probe
from ways_runtime.text.safe import plain, table


def run(params: Params) -> None:
    for folder in ("figures", "plots"):
        (paths.REPORTS / folder).mkdir(parents=True, exist_ok=True)
    bundle, probes = Bundle(paths.CANDIDATE), tables.read_probes()
    evaluation = read_json(paths.EVALUATION)
    blocks = [
        *_verdict(params),
        *_coverage(bundle, probes, evaluation["turns"], params),
        *_goldens(evaluation),
        *(block for lane in params.lanes for block in lane_section(lane, params)),
        *turns_section(evaluation),
        *tuning_section(),
        *rule_section(read_json(paths.RULE_SUMMARY)),
        *locale_section(bundle, params),
    ]
    paths.REPORT.write_text("\n\n".join(blocks) + "\n", encoding="utf-8")
    listings.write_ways(bundle.tree.ways, probes)
    listings.write_decisions(tables.read_table(paths.DECISIONS))
    calibration = {lane: lane_metrics(lane) for lane in params.lanes}
    write_json(paths.METRICS, {"calibration": calibration, **turn_metrics(evaluation)})
    # The numbers are kept in git for reviewers, and so that other libraries can borrow them.
    rule = paths.RULE / RULE
    paths.SHIPPED_RULE.write_text(rule.read_text() if rule.exists() else "{}\n")
    print(f"Wrote {paths.REPORT}")


def _verdict(params: Params) -> Iterator[str]:
    judged = verdicts(params)
    refused = any(verdict.result == "FAIL" for verdict in judged)
    yield "# Calibration report"
    yield (
        f"**This build {'is refused' if refused else 'ships'}.** "
        f"A required lane needs an AUC of {params.gate.auc_floor:.2f}."
    )
    yield table(["Subject", "Verdict", "Detail"], ((v.subject, v.result, v.detail) for v in judged))


def _goldens(evaluation: Mapping[str, Any]) -> Iterator[str]:
    yield "## Each way on the golden prompts"
    yield f"Under the {evaluation['default_rule']} rule, worst first. `ways check` says why."
    yield table(goldens.HEADER, (goldens.WayScore(**score).row() for score in evaluation["ways"]))


def _coverage(bundle: Bundle, probes: Sequence[Probe], turns: int, params: Params) -> Iterator[str]:
    counts, probed = bundle.manifest.counts, {probe.way for probe in probes}
    unprobed = [way.id for way in bundle.tree.ways if way.embeddable and way.id not in probed]
    yield (
        f"Of {counts['ways']} ways, {counts['embeddable']} are embeddable, and {len(probes)} "
        f"probes cover {len(probed)} of those. There are {turns} labelled turns. "
        "[ways.tsv](ways.tsv) lists every way."
    )
    yield f"Embeddable ways with no probe: {', '.join(map(plain, unprobed)) or 'none'}."
    warnings = read_json(paths.PARSE_NOTES)["warnings"]
    if warnings:
        yield f"Warnings: {', '.join(f'{kind} ({count})' for kind, count in warnings.items())}."
    yield (
        f"Brackets hold {params.bootstrap.confidence:.0%} bootstrap intervals. Cross-validation "
        "keeps each way's probes in one fold, so no probe is scored by a fit that saw its way. "
        "`dvc repro` writes this page."
    )
