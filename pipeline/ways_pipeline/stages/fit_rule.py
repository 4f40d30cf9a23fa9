"""Fit the learned rule on the training turns. It ships only if it wins on the validation turns."""

from collections.abc import Sequence
from dataclasses import replace

from threadpoolctl import threadpool_limits

from ways_pipeline import paths, tables
from ways_pipeline.fitting.choice import best_of, borrowed_rules, without_a_fit
from ways_pipeline.fitting.curve import UnfittableError
from ways_pipeline.fitting.lane import LaneFit
from ways_pipeline.json_files import write_json
from ways_pipeline.libraries import LabelledLibrary, starter_turns
from ways_pipeline.params import FitRuleParams, Params
from ways_runtime.bundle.bundle import Bundle
from ways_runtime.bundle.numbers import RULE, write_numbers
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
            lane: replace(numbers, thresholds=params.fit_rule.thresholds.for_the_rule)
            for lane, numbers in borrowed_rules(bundle, lanes).items()
        }
    if params.tune_encoder.source == "own":
        # The kinds of turn are read straight off a vector, so they must suit this very encoder.
        for lane in borrowed.keys() & TUNED_LANE.values():
            heads, usual_fault = LaneFit(bundle, lane).acts()
            borrowed[lane] = replace(borrowed[lane], acts=heads, usual_fault=usual_fault)

    fitted, fits = {}, {}
    try:
        _check_worth_fitting(turns, bool(borrowed), params.fit_rule)
        library = LabelledLibrary("this library", bundle.tree.ways, turns)
        for lane in lanes:
            # The fits are small enough that waking threads costs more than it saves.
            with threadpool_limits(1):
                fitted[lane], fits[lane] = LaneFit(bundle, lane).fit(library, params.fit_rule)
    except UnfittableError as error:
        choice = without_a_fit(borrowed, str(error))
    else:
        choice = best_of(fitted, borrowed, [turn for turn in turns if turn.split == "validation"])

    summary = {"ships": bool(choice.rules), "reason": choice.reason, "lanes": fits}
    write_json(paths.RULE_SUMMARY, summary)
    if choice.rules:
        write_numbers(paths.RULE / RULE, choice.rules)
        print(f"The fitted rule ships: {choice.reason}")
    else:
        print(f"The fitted rule does not ship: {choice.reason}")


def _check_worth_fitting(turns: Sequence[Turn], can_borrow: bool, params: FitRuleParams) -> None:
    training = {turn for turn in turns if turn.split == "train"}
    if can_borrow and len(training) >= params.min_training_turns:
        # The borrowed rule has been fitted on the starter's turns already.
        training.difference_update(starter_turns())
    if len(training) < params.min_training_turns:
        cause = f"{len(training)} training turns of its own are fewer than"
        raise UnfittableError(f"{cause} {params.min_training_turns}")
    if all(turn.split == "train" for turn in turns):
        raise UnfittableError("there are no validation turns")
