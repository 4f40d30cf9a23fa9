"""A rule that fires the way whose alias is closest, however far that is."""

from ways_runtime.matching.decide import Evidence, Thresholds
from ways_runtime.matching.rule import Rule, Weighing


class ToyRule(Rule):
    def __init__(self, bundle, vectors, settings):
        self.vectors = vectors
        self.thresholds = Thresholds.of(settings)

    def weigh(self, case):
        aliases = self.vectors.of_ways("en").aliases
        cosines = aliases.cosines(self.vectors.encode("en", [case.excerpt.request]))[0]
        cosines = cosines[case.in_play.columns]
        probabilities = {"semantic:toy": (cosines == cosines.max()).astype(float)}
        return Weighing("toy", Evidence(case.in_play.ways, {}, probabilities), self.thresholds)
