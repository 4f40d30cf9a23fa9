"""The fitted numbers: fire-rule.json for ways, by lane, and section-rule.json for documents."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from ways_runtime.library.labels import ACTS

RULE = "fire-rule.json"
SECTION_RULE = "section-rule.json"

# matching/features.py computes these, and docs/fire-rule.md says what each is.
SIMILARITIES = (
    *("profile", "alias", "words"),
    *("centre", "closest_example", "example_words", "counter_example", "example_count"),
)
FEATURES = (
    *("request_share", "request_lead", "field_share", "sentence_share", "sentences"),
    *("exchange_share", "exchange_gain", "answers", "best_lead", "keyword"),
    *("asked_share", "stray_share", "fault_share", "unclaimed_fault"),
    *("fault", "question", "paste", "steering"),
    *("no_examples", "no_examples_lead", "skill", "library_size"),
)
COMMAND_FEATURES = (
    *("request_share", "request_lead", "field_share", "keyword"),
    *("no_examples", "no_examples_lead", "library_size"),
)
SECOND_LOOK_FEATURES = (*FEATURES, "next_share", "next_lead", "agreement")
# matching/section_features.py computes these, and docs/documents.md says what each is.
WORD_FEATURES = (
    *("words", "words_gap", "words_lead", "passage_words", "heading_words"),
    *("length", "directives", "for_agents", "for_contributors", "prompt_terms", "library_size"),
    *("has_files", "under", "file_words"),
)
SECTION_FEATURES = (
    *WORD_FEATURES,
    "closest",
    "closest_gap",
    "closest_lead",
    "overall_lead",
    "steering",
)


@dataclass(frozen=True)
class Head:
    """A logistic regression on a text's vector, and on the phrases that a vector blurs."""

    weights: tuple[float, ...]
    bias: float
    phrases: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Scorer:
    """A logistic regression over the features."""

    weights: Mapping[str, float]
    bias: float


@dataclass(frozen=True)
class FireThresholds:
    """What a probability must reach. params.yaml says why they differ."""

    with_examples: float
    without_examples: float
    skill: float
    mid_conversation_odds: float
    """After a response, the odds at each of those three must be this many times as high."""
    second_look: float
    command: float


@dataclass(frozen=True)
class FittedNumbers:
    affinity: Mapping[str, float]
    """The weight of each similarity in the logit that a text is about a way."""
    rival: float
    """The affinity of "no way at all", which every way must compete with."""
    usual_crowding: float
    """The most that was seen in the libraries which `rival` was fitted on."""
    acts: Mapping[str, Head]
    """For each kind of turn."""
    usual_fault: tuple[float, ...]
    """The mean vector of reports of a fault."""
    thresholds: FireThresholds
    prompts: Scorer
    second_look: Scorer
    commands: Scorer

    @property
    def is_current(self) -> bool:
        """Whether it was fitted on the features that this release computes."""
        scorers = (self.prompts, self.second_look, self.commands)
        weighed = (self.affinity, self.acts, *(scorer.weights for scorer in scorers))
        computed = (SIMILARITIES, ACTS, FEATURES, SECOND_LOOK_FEATURES, COMMAND_FEATURES)
        return list(map(set, weighed)) == list(map(set, computed))


@dataclass(frozen=True)
class SectionNumbers:
    model: str
    """The stock English model that `by_meaning` and `steering` were fitted with."""
    by_words: Scorer
    """For as long as the sections have no vectors."""
    by_meaning: Scorer
    whole_threshold: float
    pointer_threshold: float
    steering: Head
    steering_threshold: float
    """A prompt that is this likely to be only steering gets nothing."""

    @property
    def is_current(self) -> bool:
        weighed = (set(self.by_words.weights), set(self.by_meaning.weights))
        return weighed == (set(WORD_FEATURES), set(SECTION_FEATURES))


Rules = Mapping[str, FittedNumbers]


def write_numbers(path: Path, numbers: Rules | SectionNumbers) -> None:
    """With each head's hundreds of weights on one line."""
    text = json.dumps(msgspec.to_builtins(numbers), indent=2)
    many = r'\[[^\]]*\]|"phrases": \{[^}]*\}'
    path.write_text(re.sub(many, lambda found: re.sub(r"\n *", "", found[0]), text) + "\n")


def section_numbers_from(stored: Any) -> SectionNumbers | None:
    """None if they were fitted on another release's features."""
    try:
        numbers = msgspec.convert(stored, SectionNumbers)
    except msgspec.ValidationError:
        return None
    return numbers if numbers.is_current else None


def read_rules(path: Path) -> Rules:
    return rules_from(json.loads(path.read_bytes()))


def rules_from(stored: Any) -> Rules:
    """Empty if they were fitted on another release's features."""
    try:
        rules = msgspec.convert(stored, dict[str, FittedNumbers])
    except msgspec.ValidationError:
        return {}
    return rules if all(numbers.is_current for numbers in rules.values()) else {}
