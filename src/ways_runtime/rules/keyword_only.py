"""The rule of last resort: a way fires if its regex hits."""

from ways_runtime.matching.decide import Evidence, Thresholds
from ways_runtime.matching.decision import Candidate
from ways_runtime.scan.rule import Case, Rule, Weighing
from ways_runtime.scan.vectors import Vectors
from ways_runtime.settings import Settings


class KeywordOnlyRule(Rule):
    def __init__(self, vectors: Vectors | None, settings: Settings) -> None:
        self._thresholds = Thresholds.of(settings)

    def weigh(self, case: Case) -> Weighing:
        return Weighing("keyword-only", Evidence(case.in_play.ways, case.hits), self._thresholds)

    def reason(self, candidate: Candidate) -> str:
        return "no regex hit"
