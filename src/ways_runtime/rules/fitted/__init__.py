"""The fitted rule: one learned probability for each way."""

import math

from ways_runtime.bundle.bundle import Bundle
from ways_runtime.bundle.manifest import ENGLISH, MULTILINGUAL
from ways_runtime.matching.decide import Thresholds
from ways_runtime.matching.decision import Candidate
from ways_runtime.rules.fitted.features import compare, fitted_evidence
from ways_runtime.scan.rule import Case, Rule, Weighing
from ways_runtime.scan.vectors import Vectors
from ways_runtime.settings import Settings

# A request this familiar is English. Either mistake is cheap: the multilingual lane reads English
# too, and a foreign request made mostly of the library's words says its topic in them.
_ENGLISH_FAMILIARITY = 0.6


class FittedRule(Rule):
    reads_profiles = True

    def __init__(self, vectors: Vectors, settings: Settings) -> None:
        self._vectors = vectors
        self._settings = settings

    @staticmethod
    def can_use(bundle: Bundle) -> bool:
        return bool(bundle.rules)

    def weigh(self, case: Case) -> Weighing:
        lane = self._lane_for(case)
        numbers = self._vectors.bundle.rules[lane]
        comparison = compare(case, self._vectors, lane)
        evidence = fitted_evidence(case.in_play.ways, case.hits, comparison, numbers)
        return Weighing("fitted", evidence, fitted_thresholds(self._settings, numbers.threshold))

    def reason(self, candidate: Candidate) -> str:
        sign = "≥" if candidate.fired else "<"
        return f"p {sign} {candidate.threshold:.2f}"

    def _lane_for(self, case: Case) -> str:
        """The English model is the better one at English, in localized mode too."""
        if (
            MULTILINGUAL not in self._vectors.lanes
            or MULTILINGUAL not in self._vectors.bundle.rules
        ):
            return ENGLISH
        for text in (case.excerpt.request, case.excerpt.whole):
            if case.in_play.bodies.familiarity(text) < _ENGLISH_FAMILIARITY:
                return MULTILINGUAL
        return ENGLISH


def fitted_thresholds(settings: Settings, threshold: float) -> Thresholds:
    """A parent lowers this threshold in the proportion that it lowers the reference rule's.

    A keyword is one of this rule's features, so no floor lets it fire a way by itself.
    """
    reference = Thresholds.of(settings)
    boosted = threshold
    if reference.boosted < reference.fire:
        boosted *= reference.boosted / reference.fire
    return Thresholds(threshold, boosted, math.inf, settings.near_miss_margin)
