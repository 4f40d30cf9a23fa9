"""Which fitted rule ships: the library's own, the starter's, or none."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ways_pipeline import paths
from ways_pipeline.json_files import read_json
from ways_pipeline.trial import Trial
from ways_runtime.bundle.bundle import Bundle
from ways_runtime.bundle.numbers import Rules, read_rules
from ways_runtime.embedding.encoder import ENGLISH, STOCK_LANE, TUNED
from ways_runtime.evaluation.figures import figures
from ways_runtime.evaluation.results import tally
from ways_runtime.library.labels import Turn


class Choice(NamedTuple):
    rules: Rules
    reason: str


def borrowed_rules(bundle: Bundle, lanes: Sequence[str]) -> Rules:
    """No weight belongs to a way, so the starter's serve any library that has the same encoders."""
    models = read_json(paths.starter() / paths.METRICS)["calibration"]
    rules = {
        lane: numbers
        for lane, numbers in read_rules(paths.starter() / paths.SHIPPED_RULE).items()
        if lane in lanes
        if bundle.lanes[lane].model.model == models[STOCK_LANE.get(lane, lane)]["model"]
    }
    return rules if rules.keys() & {ENGLISH, TUNED} else {}


def without_a_fit(borrowed: Rules, why_not: str) -> Choice:
    if not borrowed:
        return Choice({}, f"it was not fitted, since {why_not}")
    reason = f"it is borrowed from the starter. A fit of its own cannot be better, since {why_not}"
    return Choice(borrowed, reason)


def best_of(fitted: Rules, borrowed: Rules, validation: Sequence[Turn]) -> Choice:
    rules, f1 = fitted, _f1(fitted, "fitted", validation)
    reason = f"validation F1 is {f1:.3f}"
    if borrowed:
        theirs = _f1(borrowed, "fitted", validation)
        if theirs >= f1:
            reason = f"it is borrowed, with validation F1 {theirs:.3f} to its own fit's {f1:.3f}"
            rules, f1 = borrowed, theirs
        else:
            reason = (
                f"its own fit is better, with validation F1 {f1:.3f} to the starter's {theirs:.3f}"
            )
    reference = _f1({}, "reference", validation)
    return Choice(
        rules if f1 > reference else {}, f"{reason}, against the reference's {reference:.3f}"
    )


def _f1(rules: Rules, name: str, validation: Sequence[Turn]) -> float:
    trial = Trial(rules)
    turns = [replace(turn, next="") for turn in validation if turn.lang == "en"]
    fired = [result.decision.fired for result in trial.run(turns, name)]
    return figures(tally(turns, fired))["f1"] or 0
