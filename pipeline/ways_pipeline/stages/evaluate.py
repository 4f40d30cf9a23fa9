"""Run each rule over the labelled turns, and move each late-interaction gate in turn."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from ways_pipeline import paths, tables
from ways_pipeline.json_files import write_json
from ways_pipeline.operating import figures_by_threshold, reliability_of
from ways_pipeline.params import Params
from ways_pipeline.progress import progress
from ways_pipeline.trial import Trial
from ways_runtime.bundle.manifest import LateInteraction
from ways_runtime.bundle.numbers import RULE, read_rules
from ways_runtime.evaluation.figures import figures
from ways_runtime.evaluation.goldens import score_ways
from ways_runtime.evaluation.results import Result, acceptable, summarise, tally
from ways_runtime.library.labels import Turn, is_golden
from ways_runtime.registry import RULES

_HELD_OUT = ("validation", "test")
# Each is run again for every point of every sweep.
_SWEPT_TURNS = 200


def run(params: Params) -> None:
    labelled = tables.read_turns()
    # What was fitted on a turn says nothing by being right on it, unless the turn is a pin.
    turns = [t for t in labelled if t.split != "train" or t.require or t.forbid or is_golden(t)]
    trial = Trial(read_rules(paths.RULE / RULE) if (paths.RULE / RULE).exists() else None)
    names = [name for name in RULES if trial.scanner(name, "en").rule_name == name]
    results = {rule: trial.run(turns, rule) for rule in names}
    default = trial.scanner(trial.settings.fire_rule, "en").rule_name
    evaluation = {
        "turns": len(labelled),
        "default_rule": default,
        "pins": sum(len(turn.require) + len(turn.forbid) for turn in turns),
        "broken_pins": [pin for result in results[default] for pin in result.broken_pins],
        "ways": [asdict(score) for score in score_ways(trial.library.ways, results[default])],
        "rules": {
            rule: {
                split: _summary([r for r in of_rule if r.turn.split == split], trial, params)
                for split in _HELD_OUT
            }
            for rule, of_rule in results.items()
        },
        "operating": _operating([r for r in results[default] if trial.credits(r.turn)]),
        "sweeps": _sweeps(results["reference"], trial.bundle.manifest.late_interaction, params),
    }
    write_json(paths.EVALUATION, evaluation)
    tables.write_table(
        paths.DECISIONS,
        (
            {
                **_described(turn),
                **{rule: of_rule[row].decision.fired for rule, of_rule in results.items()},
            }
            for row, turn in enumerate(turns)
        ),
    )


def _summary(results: Sequence[Result], trial: Trial, params: Params) -> dict[str, Any]:
    credited = [result for result in results if trial.credits(result.turn)]
    return summarise(credited, params.bootstrap, in_own_language=results)


def _operating(results: Sequence[Result]) -> dict[str, Any]:
    """How the test prompts' first look would go at other thresholds."""
    prompts = [r for r in results if r.turn.split == "test" and r.turn.surface != "bash"]
    scored = [
        (result.turn, candidate)
        for result in prompts
        for candidate in result.first_look.candidates
        if candidate.score is not None and candidate.peak is None
    ]
    if not scored:
        return {}
    # A way that a regex fires has no score, and fires at any threshold.
    likely = [
        {c.way: c.score or 1 for c in result.first_look.candidates if c.score or c.fired}
        for result in prompts
    ]
    by_threshold = figures_by_threshold([result.turn for result in prompts], likely)
    labelled = [
        (candidate.score, candidate.way in turn.expect)
        for turn, candidate in scored
        if candidate.way in turn.expect or candidate.way not in acceptable(turn)
    ]
    probabilities, labels = np.array(labelled).reshape(-1, 2).T
    thresholds = Counter(round(candidate.threshold or 0, 2) for _, candidate in scored)
    shipped = tally([r.turn for r in prompts], [r.first_look.fired for r in prompts])
    return {
        "turns": len(prompts),
        "thresholds": sorted(threshold for threshold, _ in thresholds.most_common(2)),
        "shipped": figures(shipped),
        "curve": [{"threshold": threshold, **row} for threshold, row in by_threshold.items()],
        "reliability": reliability_of(probabilities, labels == 1),
    }


def _described(turn: Turn) -> dict[str, Any]:
    keys = ("prompt", "command", "response", "kind", "lang", "split", "expect")
    described = {key: getattr(turn, key) for key in keys}
    return described | {"allow": sorted(acceptable(turn).difference(turn.expect))}


def _sweeps(
    results: Sequence[Result], shipped: LateInteraction, params: Params
) -> dict[str, list[dict[str, Any]]]:
    """On some validation turns that late interaction decides: the gates touch no others."""
    turns = [
        result.turn
        for result in results
        if result.turn.split == "validation" and result.decision.tier == "late-interaction"
    ]
    turns = turns[:: len(turns) // _SWEPT_TURNS + 1]
    points = [
        (gate, value)
        for gate, tried in params.evaluate
        for value in sorted({*tried, getattr(shipped, gate)})
        if turns and tried
    ]
    sweeps: dict[str, list[dict[str, Any]]] = {}
    for gate, value in progress(points, "Moving the gates"):
        moved = map(Trial(late=replace(shipped, **{gate: value})).runner("reference"), turns)
        measured = figures(tally(turns, [result.decision.fired for result in moved]))
        point = {"value": value, "shipped": value == getattr(shipped, gate), "turns": len(turns)}
        sweeps.setdefault(gate, []).append(point | measured)
    return sweeps
