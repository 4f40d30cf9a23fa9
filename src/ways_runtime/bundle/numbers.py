"""fire-rule.json: the fitted rule's numbers, one set for each lane. None belongs to a way."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

RULE = "fire-rule.json"

# matching/features.py computes these, and docs/fire-rule.md says what each is.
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

    @property
    def is_current(self) -> bool:
        """Whether it was fitted on the features that this release computes."""
        weighed = (self.affinity, self.prompts.weights, self.commands.weights)
        return list(map(set, weighed)) == list(map(set, (SIMILARITIES, FEATURES, FEATURES)))


Rules = Mapping[str, FittedNumbers]


def write_rules(path: Path, rules: Rules) -> None:
    path.write_text(json.dumps(msgspec.to_builtins(rules), indent=2) + "\n")


def read_rules(path: Path) -> Rules:
    return rules_from(json.loads(path.read_bytes()))


def rules_from(stored: Any) -> Rules:
    """Empty if they were fitted on another release's features."""
    try:
        rules = msgspec.convert(stored, dict[str, FittedNumbers])
    except msgspec.ValidationError:
        return {}
    return rules if all(numbers.is_current for numbers in rules.values()) else {}
