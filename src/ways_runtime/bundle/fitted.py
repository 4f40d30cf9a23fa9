"""fire-rule.json: the fitted rule's numbers, one set for each lane. None belongs to a way."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ways_runtime.bundle import fitted_format_1
from ways_runtime.bundle.manifest import BundleError

RULE = "fire-rule.json"
# rules/fitted/ computes these, and docs/fire-rule.md says what each is.
SIMILARITIES = (
    *("profile", "alias", "words"),
    *("centre", "closest_example", "example_words", "counter_example", "example_count"),
)
FEATURES = (
    *("request_share", "request_lead", "field_share", "sentence_share", "sentences"),
    *("exchange_share", "exchange_gain", "answers", "best_lead", "keyword"),
)


@dataclass(frozen=True)
class Scorer:
    """A logistic regression over the features."""

    weights: Mapping[str, float]
    bias: float
    threshold: float


@dataclass(frozen=True)
class FittedNumbers:
    affinity: Mapping[str, float]
    """The weight of each similarity in the logit that a text is about a way."""
    rival: float
    """The affinity of "no way at all", which every way must compete with."""
    prompts: Scorer
    commands: Scorer


AnyNumbers = FittedNumbers | fitted_format_1.Numbers


def write_rules(path: Path, rules: Mapping[str, FittedNumbers]) -> None:
    stored = {
        lane: {
            "affinity": rule.affinity,
            "rival": rule.rival,
            "prompts": _scorer_record(rule.prompts),
            "commands": _scorer_record(rule.commands),
        }
        for lane, rule in rules.items()
    }
    path.write_text(json.dumps(stored, indent=2) + "\n")


def read_rules(path: Path) -> dict[str, AnyNumbers]:
    rules: dict[str, AnyNumbers] = {}
    for lane, stored in json.loads(path.read_bytes()).items():
        if "asks_for_work" in stored:
            _check_known(stored["weights"], fitted_format_1.FEATURES, path)
            rules[lane] = fitted_format_1.numbers_from(stored)
            continue
        prompts, commands = _scorer_from(stored["prompts"]), _scorer_from(stored["commands"])
        _check_known(stored["affinity"], SIMILARITIES, path)
        _check_known([*prompts.weights, *commands.weights], FEATURES, path)
        rules[lane] = FittedNumbers(stored["affinity"], stored["rival"], prompts, commands)
    return rules


def _check_known(names: Collection[str], known: Collection[str], path: Path) -> None:
    for name in names:
        if name not in known:
            raise BundleError(
                f"{path} weighs `{name}`, a feature that this release does not know; "
                "upgrade ways-runtime, or rebuild the bundle with this release"
            )


def _scorer_record(scorer: Scorer) -> dict[str, Any]:
    return {"weights": scorer.weights, "bias": scorer.bias, "threshold": scorer.threshold}


def _scorer_from(record: Mapping[str, Any]) -> Scorer:
    return Scorer(record["weights"], record["bias"], record["threshold"])
