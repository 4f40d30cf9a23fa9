"""Fit the learned rule on the training turns. It ships only if it wins on the validation turns."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from ways_pipeline import paths, tables
from ways_pipeline.encoders import embed_ahead
from ways_pipeline.fitting.curve import UnfittableError
from ways_pipeline.fitting.selection import ablate, choose_threshold
from ways_pipeline.fitting.weights import Example, fit_inputs, pairs_of, with_weights
from ways_pipeline.params import FitRuleParams, Params
from ways_pipeline.trial import Trial
from ways_runtime.bundle.cache import VectorCache
from ways_runtime.bundle.fitted import RULE, FittedNumbers, write_rules
from ways_runtime.bundle.manifest import ENGLISH
from ways_runtime.bundle.vectors import Passages
from ways_runtime.library.labels import Turn, WayNames, read_turns
from ways_runtime.library.tree import read_tree
from ways_runtime.library.way import Root
from ways_runtime.registry import RULES
from ways_runtime.review.figures import acceptable, figures, tally
from ways_runtime.rules.fitted.features import compare
from ways_runtime.scan.hits import find_hits
from ways_runtime.scan.query import Query
from ways_runtime.scan.rule import Case
from ways_runtime.scan.situation import Situation
from ways_runtime.scan.vectors import Vectors


def run(params: Params) -> None:
    turns = [turn for turn in tables.read_turns() if turn.split != "test"]
    trial = Trial()
    rules, lanes = {}, {}
    try:
        for lane in trial.bundle.lanes:
            # The fits are small enough that waking threads costs more than it saves.
            with threadpool_limits(1):
                rules[lane], lanes[lane] = _fit_lane(trial, lane, turns, params.fit_rule)
    except UnfittableError as error:
        summary = {"ships": False, "reason": f"it was not fitted, since {error}", "lanes": {}}
    else:
        summary = {**_contest(rules, turns), "lanes": lanes}
    tables.write_json(paths.RULE_SUMMARY, summary)
    if summary["ships"]:
        write_rules(paths.RULE / RULE, rules)
    print(
        f"The fitted rule {'ships' if summary['ships'] else 'does not ship'}: {summary['reason']}"
    )


def _fit_lane(
    trial: Trial, lane: str, turns: Sequence[Turn], params: FitRuleParams
) -> tuple[FittedNumbers, dict[str, Any]]:
    turns = [t for t in turns if t.surface != "file" and (lane != ENGLISH or t.lang == "en")]
    training = sum(turn.split == "train" for turn in turns)
    if training < params.min_training_turns:
        raise UnfittableError(
            f"{training} training turns are fewer than {params.min_training_turns}"
        )
    if training == len(turns):
        raise UnfittableError("there are no validation turns")
    examples = [*_examples(trial, lane, turns), *_practice_examples(lane)]
    train = [example for example in examples if example.turn.split == "train"]
    validation = [example for example in examples if example.turn.split == "validation"]

    rule, train_pairs = fit_inputs(train, params)
    rule = with_weights(rule, train_pairs, train_pairs.features, params)
    held_out = pairs_of(validation, [rule] * len(validation), params)
    held_out_turns = [example.turn for example in validation]
    threshold, _ = choose_threshold(rule, held_out, held_out_turns, params)
    return replace(rule, threshold=threshold), {
        "training_turns": len(train),
        "own_training_turns": training,
        "threshold": threshold,
        "weights": {**rule.weights, "bias": rule.bias},
        "ablation": ablate(rule, train_pairs, held_out, held_out_turns, params),
    }


def _practice_examples(lane: str) -> list[Example]:
    tree = read_tree(Root("practice", paths.PRACTICE_WAYS))
    turns = read_turns(paths.PRACTICE_TURNS, WayNames(way.id for way in tree.ways), tree.problems)
    tree.problems.raise_errors()
    trial = Trial(tree=tree)
    passages = (Passages.of(w, lane, trial.bundle.manifest.text, profile=True) for w in tree.ways)
    texts = [text for own in passages for text in own.texts]
    embed_ahead(trial.encoders[lane], texts, f"Embedding the practice library on {lane}")
    return _examples(trial, lane, turns)


def _examples(trial: Trial, lane: str, turns: Sequence[Turn]) -> list[Example]:
    scanner = trial.scanner("fitted", "any")
    cache = VectorCache(paths.VECTOR_CACHE)
    vectors = Vectors(
        trial.bundle, scanner.ways, cache, localized=True, profiles=True, encoders=trial.encoders
    )
    queries = [Query.of_turn(turn) for turn in turns]
    excerpts = [query.excerpt(scanner.sizes) for query in queries]
    texts = [text for excerpt in excerpts for text in excerpt.parts(scanner.sizes)]
    embed_ahead(trial.encoders[lane], texts, f"Embedding turns on {lane}")

    examples = []
    for turn, query, excerpt in zip(turns, queries, excerpts, strict=True):
        situation = Situation(query.usual_scope)
        in_play = scanner.in_play(situation)
        if not excerpt.request or not any(way.embeddable for way in in_play.ways):
            continue
        case = Case(query, excerpt, in_play, find_hits(query, in_play).ways, math.inf)
        comparison = compare(case, vectors, lane)
        ways, fine = list(in_play.by_id), acceptable(turn)
        scored = np.isfinite(comparison.of_request).all(axis=1)
        expected = scored & np.array([way in turn.expect for way in ways])
        teaches = expected | (scored & np.array([way not in fine for way in ways]))
        examples.append(Example(turn, ways, comparison, expected, teaches))
    return examples


def _contest(rules: dict[str, FittedNumbers], turns: Sequence[Turn]) -> dict[str, Any]:
    validation = [turn for turn in turns if turn.split == "validation"]
    trial, f1 = Trial(rules), {}
    for rule in RULES:
        fired = [result.decision.fired for result in trial.run(validation, rule)]
        f1[rule] = figures(tally(validation, fired))["f1"] or 0
    reason = f"validation F1 is {f1['fitted']:.3f}, against the reference's {f1['reference']:.3f}"
    return {"ships": f1["fitted"] > f1["reference"], "reason": reason}
