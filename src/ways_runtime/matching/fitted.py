"""The fitted rule: one learned probability for each way, and its reasons."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from ways_runtime.bundle.bundle import Bundle
from ways_runtime.bundle.manifest import sigmoid
from ways_runtime.bundle.numbers import FittedNumbers
from ways_runtime.embedding.encoder import ENGLISH, MULTILINGUAL, TUNED, Floats
from ways_runtime.embedding.index import Vectors
from ways_runtime.matching.decide import Evidence, Thresholds
from ways_runtime.matching.decision import Candidate
from ways_runtime.matching.features import affinities, compare, logit_parts, logits
from ways_runtime.matching.rule import Case, Rule, Weighing
from ways_runtime.matching.turn_texts import TurnTexts
from ways_runtime.settings import Settings

# A request this familiar is English. Either mistake is cheap: the multilingual lane reads English
# too, and a foreign request made mostly of the library's words says its topic in them.
_ENGLISH_FAMILIARITY = 0.6


class FittedRule(Rule):
    reads_examples = True
    ignores = (
        ("semantic_fire_probability", "fire_probability"),
        ("keyword_floor_probability", "fire_probability"),
    )

    def __init__(self, bundle: Bundle, vectors: Vectors, settings: Settings) -> None:
        self._bundle = bundle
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
        lane, settings = self._lane_for(case), self._settings
        texts = TurnTexts.of(case.query, self._bundle.manifest.text, settings.read_only_commands)
        scored = Scored(case, texts, self._vectors, lane, self._bundle.rules[lane])
        thresholds = fitted_thresholds(settings, scored.scorer.threshold)
        return Weighing("fitted", scored.evidence(), thresholds)

    def reason(self, candidate: Candidate) -> str:
        sign = "≥" if candidate.fired else "<"
        return f"p {sign} {candidate.threshold:.2f}"

    def _lane_for(self, case: Case) -> str:
        """The English model is the better one at English, in localized mode too."""
        bundle = self._bundle
        if MULTILINGUAL in self._vectors.lanes and MULTILINGUAL in bundle.rules:
            for text in (case.excerpt.request, case.excerpt.text):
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


CHANNEL = "semantic:fitted"
# A skill's description lists more topics than a way's, and so draws more passing mentions.
# This much caution was chosen on benchmarks/skills/validation.jsonl.
_OTHER_FORMAT_LOGIT = -0.7


class Scored:
    def __init__(
        self, case: Case, texts: TurnTexts, vectors: Vectors, lane: str, numbers: FittedNumbers
    ) -> None:
        self.scorer = numbers.commands if case.query.surface == "bash" else numbers.prompts
        self._case = case
        self._embedded = vectors.of_ways(lane)
        self._vectors = vectors.encode(lane, texts.all)
        self._numbers = numbers
        self._comparison = compare(case, texts, self._vectors, self._embedded, lane)
        self._affinities = affinities(self._comparison, numbers.affinity, numbers.rival)
        self._parts = logit_parts(self._comparison, self._affinities, self.scorer)
        self._caution = _OTHER_FORMAT_LOGIT * case.in_play.is_foreign
        self._logits = logits(self._comparison, self._parts, self.scorer) + self._caution

    def evidence(self) -> Evidence:
        probabilities = {CHANNEL: sigmoid(self._logits)}
        case = self._case
        return Evidence(case.in_play.ways, case.hits, probabilities, explain=self._explain)

    def _explain(self, candidate: Candidate, way: int) -> Candidate:
        """Telling apart what the examples add takes a second pass, which a hook does without."""
        parts, rest = self._parts, "taught"
        if self._case.is_explained:
            parts, rest = self._parts_without_examples, "examples"
        contributions = dict(zip(self.scorer.weights, parts[:, way].tolist(), strict=True))
        contributions["bias"] = self.scorer.bias + float(self._caution[way])
        contributions[rest] = float(self._logits[way]) - sum(contributions.values())
        text = int(self._affinities[:, way].argmax())
        return replace(
            candidate,
            won_chunk=self._comparison.texts.all[text],
            contributions=contributions,
            example=self._closest_example(way, text),
        )

    @cached_property
    def _parts_without_examples(self) -> Floats:
        plain = self._comparison.without_examples()
        affinity = affinities(plain, self._numbers.affinity, self._numbers.rival)
        return logit_parts(plain, affinity, self.scorer)

    def _closest_example(self, way: int, text: int) -> dict[str, object] | None:
        held = self._embedded.ways[self._case.in_play.columns[way]]
        if held is None or held.examples is None:
            return None
        cosines = held.examples @ self._vectors[text]
        closest = self._case.in_play.ways[way].all_examples[int(np.argmax(cosines))]
        return {"prompt": closest.prompt, "fires": closest.fires, "cosine": float(cosines.max())}
