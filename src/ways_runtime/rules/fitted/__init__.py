"""The fitted rule: one learned probability for each way."""

import math
from dataclasses import replace

from ways_runtime.bundle.bundle import Bundle
from ways_runtime.bundle.fitted import FittedNumbers
from ways_runtime.bundle.manifest import ENGLISH, MULTILINGUAL, TUNED
from ways_runtime.matching.decide import Thresholds
from ways_runtime.matching.decision import Candidate
from ways_runtime.rules.fitted import format_1
from ways_runtime.rules.fitted.evidence import Scored
from ways_runtime.rules.fitted.texts import TurnTexts
from ways_runtime.scan.rule import Case, Rule, Weighing
from ways_runtime.scan.vectors import Vectors
from ways_runtime.settings import Settings

# A request this familiar is English. Either mistake is cheap: the multilingual lane reads English
# too, and a foreign request made mostly of the library's words says its topic in them.
_ENGLISH_FAMILIARITY = 0.6


class FittedRule(Rule):
    reads_whole_ways = True
    ignores = (
        ("semantic_fire_probability", "fire_probability"),
        ("keyword_floor_probability", "fire_probability"),
    )

    def __init__(self, vectors: Vectors, settings: Settings) -> None:
        self._vectors = vectors
        self._settings = settings

    @staticmethod
    def can_use(bundle: Bundle) -> bool:
        return bool(bundle.rules)

    @staticmethod
    def english_lane(bundle: Bundle) -> str:
        if TUNED in bundle.rules:
            return TUNED
        return ENGLISH

    def weigh(self, case: Case) -> Weighing:
        lane, bundle = self._lane_for(case), self._vectors.bundle
        numbers = bundle.rules[lane]
        if isinstance(numbers, FittedNumbers):
            read_only = self._settings.read_only_commands
            texts = TurnTexts.of(case.query, bundle.manifest.text, read_only)
            scored = Scored(case, texts, self._vectors, lane, numbers)
            evidence, threshold = scored.evidence(), scored.scorer.threshold
        else:
            case = case.as_in_agent_ways()
            comparison = format_1.compare(case, self._vectors, lane)
            evidence = format_1.fitted_evidence(case.in_play.ways, case.hits, comparison, numbers)
            threshold = numbers.threshold
        return Weighing("fitted", evidence, fitted_thresholds(self._settings, threshold))

    def reason(self, candidate: Candidate) -> str:
        sign = "≥" if candidate.fired else "<"
        return f"p {sign} {candidate.threshold:.2f}"

    def _lane_for(self, case: Case) -> str:
        """The English model is the better one at English, in localized mode too."""
        bundle = self._vectors.bundle
        if MULTILINGUAL in self._vectors.lanes and MULTILINGUAL in bundle.rules:
            for text in (case.excerpt.request, case.excerpt.whole):
                if case.in_play.bodies.familiarity(text) < _ENGLISH_FAMILIARITY:
                    return MULTILINGUAL
        return self.english_lane(bundle)


def fitted_thresholds(settings: Settings, threshold: float) -> Thresholds:
    """A parent lowers this threshold in the proportion that it lowers the reference rule's.

    A keyword is one of this rule's features, so no floor lets it fire a way by itself.
    """
    if settings.fire_probability is not None:
        threshold = settings.fire_probability
    usual = Settings.semantic_fire_probability
    reference = Thresholds.of(replace(settings, semantic_fire_probability=usual))
    boosted = threshold * min(reference.boosted / reference.fire, 1)
    return Thresholds(threshold, boosted, math.inf, settings.near_miss_margin)
