"""Fit the learned rule on the training turns. It ships only if it wins on the validation turns."""

import random
from collections.abc import Collection, Sequence
from functools import partial
from typing import Any

from threadpoolctl import threadpool_limits

from ways_pipeline import paths, tables
from ways_pipeline.fitting import selection
from ways_pipeline.fitting.choice import best_of, borrowed_rules, without_a_fit
from ways_pipeline.fitting.curve import UnfittableError
from ways_pipeline.fitting.samples import ALL, Sample, Sampler
from ways_pipeline.fitting.weights import Affinity, fit_affinity, fit_scorer, pairs_of
from ways_pipeline.json_files import read_json, write_json
from ways_pipeline.libraries import HELD_OUT, LabelledLibrary, practice_library, turn_key
from ways_pipeline.params import FitRuleParams, Params
from ways_runtime.bundle.bundle import Bundle
from ways_runtime.bundle.numbers import (
    FEATURES,
    RULE,
    SIMILARITIES,
    FittedNumbers,
    Scorer,
    write_rules,
)
from ways_runtime.embedding.encoder import ENGLISH, MULTILINGUAL, TUNED
from ways_runtime.library.labels import Turn, is_golden
from ways_runtime.matching.query import Query
from ways_runtime.settings import READ_ONLY_COMMANDS

# Real libraries are mixed, so in one round each way keeps a number of examples drawn from these.
_MIXED = (0, 0, 0, 2, 4, 8, ALL, ALL)
_CURVE = (0, 1, 2, 4, 8, 16)


def run(params: Params) -> None:
    bundle = Bundle(paths.CANDIDATE, reproducible=True)
    turns = [turn for turn in tables.read_turns() if turn.split != "test" and not is_golden(turn)]
    this_library = LabelledLibrary("this library", bundle.tree.ways, turns)
    # Beside a tuned lane, the stock one's numbers are only for lending to bundles that have none.
    unused = ENGLISH if TUNED in bundle.lanes and params.fit_rule.borrow else None
    lanes = [lane for lane in bundle.lanes if lane != unused]
    borrowed = borrowed_rules(bundle, lanes) if params.fit_rule.borrow else {}
    validation = [turn for turn in turns if turn.split == "validation"]
    fitted, fits = {}, {}
    try:
        _check_enough(turns, params.fit_rule)
        libraries = [this_library, *map(practice_library, HELD_OUT)]
        for lane in lanes:
            # The fits are small enough that waking threads costs more than it saves.
            with threadpool_limits(1):
                fitted[lane], fits[lane] = _fit_lane(bundle, lane, libraries, params.fit_rule)
    except UnfittableError as error:
        choice = without_a_fit(borrowed, str(error))
    else:
        choice = best_of(fitted, borrowed, validation)
    summary = {"ships": bool(choice.rules), "reason": choice.reason, "lanes": fits}
    write_json(paths.RULE_SUMMARY, summary)
    if choice.rules:
        write_rules(paths.RULE / RULE, choice.rules)
        print(f"The fitted rule ships: {choice.reason}")
    else:
        print(f"The fitted rule does not ship: {choice.reason}")


def _check_enough(turns: Sequence[Turn], params: FitRuleParams) -> None:
    training = sum(turn.split == "train" for turn in turns)
    if training < params.min_training_turns:
        cause = f"{training} training turns are fewer than {params.min_training_turns}"
        raise UnfittableError(cause)
    if training == len(turns):
        raise UnfittableError("there are no validation turns")


def _fit_lane(
    bundle: Bundle, lane: str, libraries: Sequence[LabelledLibrary], params: FitRuleParams
) -> tuple[FittedNumbers, dict[str, Any]]:
    samplers = samplers_for(bundle, lane, libraries)
    samples = samples_of(samplers)
    prompts = [sample for sample in samples if sample.turn.surface != "bash"]
    commands = [sample for sample in samples if sample.turn.surface == "bash"]
    train, validation = _split(prompts)
    affinity = fit_affinity(train, SIMILARITIES)
    for_prompts = _scorer(prompts, affinity, params)
    for_commands = _scorer(commands, affinity, params)
    summary = {
        "training_turns": len({sample.turn for sample in _split(samples)[0]}),
        "threshold": for_prompts.threshold,
        "command_threshold": for_commands.threshold,
        "affinity": {**affinity.weights, "rival": affinity.rival},
        "weights": {**for_prompts.weights, "bias": for_prompts.bias},
        "ablation": selection.ablate(train, validation, affinity, params),
        "by_examples": [_with_examples(count, samplers[1:], affinity) for count in _CURVE],
    }
    return FittedNumbers(affinity.weights, affinity.rival, for_prompts, for_commands), summary


def samplers_for(bundle: Bundle, lane: str, libraries: Sequence[LabelledLibrary]) -> list[Sampler]:
    """An encoder is sure of the turns that it was tuned on. A fit on those would overtrust it."""
    tuned_on = set()
    if paths.TUNING_SUMMARY.exists():
        tuned_on = set(read_json(paths.TUNING_SUMMARY)["tuned_on"])
    return [
        Sampler(
            bundle, lane, library, [turn for turn in library.turns if _serves(turn, lane, tuned_on)]
        )
        for library in libraries
    ]


def samples_of(samplers: Sequence[Sampler]) -> list[Sample]:
    """Each turn three times: with all the examples, with none, and with some withheld at random."""
    rounds = (lambda: ALL, lambda: 0, partial(random.Random(0).choice, _MIXED))
    return [sample for sampler in samplers for kept in rounds for sample in sampler.samples(kept)]


def _serves(turn: Turn, lane: str, tuned_on: Collection[str]) -> bool:
    query = Query.of_turn(turn)
    if turn.surface == "file" or query.only_looks(READ_ONLY_COMMANDS):
        return False
    if turn.lang != "en":
        return lane == MULTILINGUAL
    if lane == MULTILINGUAL and int(turn_key(turn), 16) % 2:
        return False  # That lane seldom reads English, which would otherwise swamp its fit.
    return turn_key(turn) not in tuned_on


def _split(samples: Sequence[Sample]) -> tuple[list[Sample], list[Sample]]:
    train = [sample for sample in samples if sample.turn.split == "train"]
    return train, [sample for sample in samples if sample.turn.split == "validation"]


def _scorer(samples: Sequence[Sample], affinity: Affinity, params: FitRuleParams) -> Scorer:
    train, validation = _split(samples)
    scorer = fit_scorer(pairs_of(train, affinity, params), FEATURES, params)
    return selection.with_threshold(scorer, pairs_of(validation, affinity, params), params)


def _with_examples(count: int, samplers: Sequence[Sampler], affinity: Affinity) -> dict[str, float]:
    samples = [sample for sampler in samplers for sample in sampler.samples(lambda: count)]
    return {"examples": count, **selection.ranked_first(_split(samples)[1], affinity)}
