"""Fit the learned rule on the training turns. It ships only if it wins on the validation turns."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from threadpoolctl import threadpool_limits

from ways_pipeline import paths, tables
from ways_pipeline.fitting.choice import Choice, best_of, borrowed_rules, without_a_fit
from ways_pipeline.json_files import write_json
from ways_pipeline.libraries import LabelledLibrary, starter_turns
from ways_pipeline.params import FitRuleParams, Params
from ways_runtime.bundle.bundle import Bundle
from ways_runtime.bundle.numbers import RULE, FittedNumbers, Rules, write_numbers
from ways_runtime.embedding.encoder import TUNED_LANE
from ways_runtime.library.labels import Turn, is_golden


def run(params: Params) -> None:
    bundle = Bundle(paths.CANDIDATE, reproducible=True)
    turns = [turn for turn in tables.read_turns() if turn.split != "test" and not is_golden(turn)]
    lanes, borrowed = list(bundle.lanes), {}
    if params.fit_rule.borrow:
        # Beside a tuned lane, a stock one's numbers are only for lending to bundles that have none.
        lanes = [lane for lane in lanes if TUNED_LANE.get(lane) not in bundle.lanes]
        borrowed = {
            lane: _borrowed_for(bundle, lane, numbers, params)
            for lane, numbers in borrowed_rules(bundle, lanes).items()
        }
    why_not = _why_not_fit(turns, bool(borrowed), params.fit_rule)
    if why_not:
        choice, fits = without_a_fit(borrowed, why_not), dict[str, Any]()
    else:
        choice, fits = _fit(bundle, lanes, turns, borrowed, params.fit_rule)

    summary = {"ships": bool(choice.rules), "reason": choice.reason, "lanes": fits}
    write_json(paths.RULE_SUMMARY, summary)
    if choice.rules:
        write_numbers(paths.RULE / RULE, choice.rules)
        print(f"The fitted rule ships: {choice.reason}")
    else:
        print(f"The fitted rule does not ship: {choice.reason}")


def _borrowed_for(
    bundle: Bundle, lane: str, numbers: FittedNumbers, params: Params
) -> FittedNumbers:
    if params.tune_encoder.source == "own" and lane in TUNED_LANE.values():
        from ways_pipeline.fitting.lane import LaneFit

        # The kinds of turn are read straight off a vector, so they must suit this very encoder.
        heads, usual_fault = LaneFit(bundle, lane).acts()
        numbers = replace(numbers, acts=heads, usual_fault=usual_fault)
    return replace(numbers, thresholds=params.fit_rule.thresholds.for_the_rule)


def _why_not_fit(turns: Sequence[Turn], can_borrow: bool, params: FitRuleParams) -> str:
    training = {turn for turn in turns if turn.split == "train"}
    if can_borrow and len(training) >= params.min_training_turns:
        # The borrowed rule has been fitted on the starter's turns already.
        training.difference_update(starter_turns())
    if len(training) < params.min_training_turns:
        cause = f"{len(training)} training turns of its own are fewer than"
        return f"{cause} {params.min_training_turns}"
    if all(turn.split == "train" for turn in turns):
        return "there are no validation turns"
    return ""


def _fit(
    bundle: Bundle,
    lanes: Sequence[str],
    turns: Sequence[Turn],
    borrowed: Rules,
    params: FitRuleParams,
) -> tuple[Choice, dict[str, Any]]:
    """The rule that ships, and what the report says of each lane's fit."""
    # These load scikit-learn, which takes longer than all that a borrowed rule needs.
    from ways_pipeline.fitting.curve import UnfittableError
    from ways_pipeline.fitting.lane import LaneFit

    library = LabelledLibrary("this library", bundle.tree.ways, turns)
    fitted, fits = {}, {}
    try:
        for lane in lanes:
            # The fits are small enough that waking threads costs more than it saves.
            with threadpool_limits(1):
                fitted[lane], fits[lane] = LaneFit(bundle, lane).fit(library, params)
    except UnfittableError as error:
        return without_a_fit(borrowed, str(error)), fits
    return best_of(fitted, borrowed, [turn for turn in turns if turn.split == "validation"]), fits
