"""What may ship. The report prints these verdicts, and the gate enforces them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from ways_pipeline import paths
from ways_pipeline.json_files import read_json
from ways_pipeline.params import GateParams, Params
from ways_runtime.evaluation.goldens import WayScore

_CURVES = f"See {paths.REPORT} for the curves, and {paths.DETAILS}/lanes.md for the worst probes."
_TURNS = f"See {paths.DETAILS}/turns.md for where expected ways were lost."
_CHECK = "Run `ways check` for each failing prompt, with its reason and a remedy."


@dataclass(frozen=True)
class Verdict:
    subject: str
    result: Literal["pass", "FAIL", "borrowed", "uncalibrated", "skipped"]
    detail: str
    look_at: str = ""
    """Where to find out more about a failure."""


def lane_failure(fit: Mapping[str, Any], auc_floor: float) -> str | None:
    """Why the lane's curve cannot be trusted, if it cannot."""
    auc = (fit["curve"] or {}).get("auc")
    if fit["rejected"]:
        measured = "no AUC" if auc is None else f"AUC {auc:.3f}"
        return f"the fit was rejected, since {fit['rejected']} ({measured})"
    if auc is not None and auc < auc_floor:
        return f"AUC {auc:.3f} is under the floor of {auc_floor:.2f}"
    return None


def verdicts(params: Params) -> list[Verdict]:
    evaluation = read_json(paths.EVALUATION)
    return [
        *(_lane(lane, params) for lane in params.lanes),
        *_floors(evaluation, params.gate),
        *_sections(params.gate),
        *_ways(evaluation, params.gate.way_floor),
        *_pins(evaluation),
    ]


def _lane(lane: str, params: Params) -> Verdict:
    subject, fit, floor = f"lane {lane}", read_json(paths.fit(lane)), params.gate.auc_floor
    failure = lane_failure(fit, floor)
    if failure:
        if fit["curve"] is None and not params.calibrate.borrow:
            failure += (
                f"; write probes of both labels in {paths.CALIBRATION_PROBES}, "
                f"or set `calibrate.borrow: true` in {paths.PARAMS}"
            )
        return Verdict(
            subject, "FAIL" if params.lanes[lane].required else "uncalibrated", failure, _CURVES
        )
    if fit["curve"]["borrowed"]:
        return Verdict(subject, "borrowed", "the starter library's curve, with no AUC of its own")
    auc, probes = fit["curve"]["auc"], fit["curve"]["n"]
    return Verdict(subject, "pass", f"AUC {auc:.3f} on {probes} probes, floor {floor:.2f}")


def _floors(evaluation: Mapping[str, Any], gate: GateParams) -> Iterator[Verdict]:
    by_rule = {rule: splits["validation"] for rule, splits in evaluation["rules"].items()}
    for rule in dict.fromkeys([*gate.floors, *gate.floors_by_kind]):
        subject = f"{rule} rule"
        if not evaluation["turns"]:
            yield Verdict(subject, "skipped", "floors skipped: there are no labelled turns")
        elif rule not in by_rule:
            yield Verdict(subject, "skipped", "floors skipped: this bundle has no fitted rule")
        else:
            yield _against(subject, by_rule[rule], gate.floors.get(rule, {}))
            for kind, floors in gate.floors_by_kind.get(rule, {}).items():
                yield _against(f"{subject}, {kind}", by_rule[rule]["by_kind"].get(kind, {}), floors)


def _sections(gate: GateParams) -> Iterator[Verdict]:
    summary = read_json(paths.SECTIONS_SUMMARY)
    if summary:
        yield _against("sections", summary["figures"], gate.section_floors, "cross-validated")
    else:
        yield Verdict("sections", "borrowed", "the package's ranking")


def _against(
    subject: str, measured: Mapping[str, Any], floors: Mapping[str, float], rows: str = "validation"
) -> Verdict:
    known = {name: floor for name, floor in floors.items() if measured.get(name) is not None}
    if not known:
        return Verdict(subject, "skipped", "floors skipped: no validation turn measures them")
    under = [
        f"{name} {measured[name]:.3f} is under {floor:.2f}"
        for name, floor in known.items()
        if measured[name] < floor
    ]
    if under:
        return Verdict(subject, "FAIL", f"{rows} {', '.join(under)}", _TURNS)
    held = (f"{name} {measured[name]:.3f} against {floor:.2f}" for name, floor in known.items())
    return Verdict(subject, "pass", f"{rows} {', '.join(held)}")


def _ways(evaluation: Mapping[str, Any], floor: float) -> Iterator[Verdict]:
    scores = [WayScore(**score) for score in evaluation["ways"] if score["goldens"]]
    under = [score for score in scores if score.is_under(floor)]
    for score in under:
        detail = (
            f"it fires on {score.fired} of its {score.goldens} golden prompts, floor {floor:.2f}"
        )
        yield Verdict(f"way {score.way}", "FAIL", detail, _CHECK)
    if floor and scores and not under:
        detail = f"all {len(scores)} that have golden prompts fire on {floor:.0%} of them or more"
        yield Verdict("ways", "pass", detail)


def _pins(evaluation: Mapping[str, Any]) -> Iterator[Verdict]:
    yield from (Verdict("pin", "FAIL", pin, _CHECK) for pin in evaluation["broken_pins"])
    if evaluation["pins"] and not evaluation["broken_pins"]:
        yield Verdict("pins", "pass", f"all {evaluation['pins']} hold")
