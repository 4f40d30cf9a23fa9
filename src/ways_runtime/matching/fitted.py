"""The fitted rule: one learned probability for each way, and its reasons."""

import math
from dataclasses import replace
from functools import cached_property, lru_cache, partial

import numpy as np

from ways_runtime.bundle.bundle import Bundle
from ways_runtime.bundle.manifest import sigmoid
from ways_runtime.bundle.numbers import FireThresholds, FittedNumbers
from ways_runtime.embedding.encoder import ENGLISH, MULTILINGUAL, TUNED_LANE, Floats
from ways_runtime.embedding.index import Vectors
from ways_runtime.library.way import Way
from ways_runtime.matching.acts import ActReader
from ways_runtime.matching.decide import Evidence, Thresholds
from ways_runtime.matching.decision import Candidate
from ways_runtime.matching.features import (
    ADJUSTMENTS,
    affinities,
    compare,
    logit_parts,
    logits,
    rivals_of,
)
from ways_runtime.matching.in_play import InPlay
from ways_runtime.matching.rule import Case, Rule, Weighing
from ways_runtime.matching.turn_texts import TurnTexts
from ways_runtime.settings import Settings
from ways_runtime.text.language import foreign_language

# To someone who has named their language, a request this familiar is English.
# Either mistake is cheap: the multilingual lane reads English
# too, and a foreign request made mostly of the library's words says its topic in them.
_ENGLISH_FAMILIARITY = 0.6
# A team's guidance covers the bundle's closest ways, if they are this close.
_SAME_SUBJECT_COSINE = 0.45
_SAME_SUBJECT_MARGIN = 0.05
_SUBJECTS_KEPT = 256
CHANNEL = "semantic:fitted"


class FittedRule(Rule):
    reads_examples = True
    looks_again = True
    puts_the_team_first = True
    ignores = (
        ("semantic_fire_probability", "fire_probability"),
        ("keyword_floor_probability", "fire_probability"),
    )

    def __init__(self, bundle: Bundle, vectors: Vectors, settings: Settings) -> None:
        self._bundle = bundle
        self._vectors = vectors
        self._settings = settings
        self._english, *self._multilingual = vectors.lanes
        self._acts = {
            lane: ActReader(each.acts, each.usual_fault) for lane, each in bundle.rules.items()
        }
        self._encode_subject = lru_cache(_SUBJECTS_KEPT)(partial(_encode, vectors, self._english))

    @staticmethod
    def can_use(bundle: Bundle) -> bool:
        return bool(bundle.rules)

    @staticmethod
    def lanes(bundle: Bundle, settings: Settings) -> list[str]:
        stock = [ENGLISH, *[MULTILINGUAL] * (settings.language != "en")]
        best = (TUNED_LANE[lane] if TUNED_LANE[lane] in bundle.rules else lane for lane in stock)
        return [lane for lane in best if lane in bundle.rules]

    def weigh(self, case: Case) -> Weighing:
        lane, settings = self._lane_for(case), self._settings
        texts = TurnTexts.of(case.query, self._bundle.manifest.text, settings.read_only_commands)
        scored = Scored(
            case, texts, self._vectors, lane, self._bundle.rules[lane], self._acts[lane]
        )
        thresholds = self._thresholds(case, self._bundle.rules[lane].thresholds)
        return Weighing("fitted", scored.evidence(), thresholds)

    def reason(self, candidate: Candidate) -> str:
        sign = "≥" if candidate.fired else "<"
        return f"p {sign} {candidate.threshold:.2f}"

    def covered_by(self, guidance: Way, in_play: InPlay) -> list[str]:
        subject = self._encode_subject(guidance.subject)
        embedded = self._vectors.of_ways(self._english)
        cosines = np.nan_to_num(embedded.profiles.cosines(subject)[0, in_play.columns], nan=-1)
        cosines[[not way.is_bundled for way in in_play.ways]] = -1
        lowest = max(_SAME_SUBJECT_COSINE, cosines.max() - _SAME_SUBJECT_MARGIN)
        return [in_play.ways[index].id for index in np.flatnonzero(cosines >= lowest)]

    def _thresholds(self, case: Case, given: FireThresholds) -> Thresholds:
        """A keyword is one of this rule's features, so no floor lets it fire a way by itself."""
        settings, scales = self._settings, None
        if settings.fire_probability is not None:
            fire = settings.fire_probability
        elif case.query.surface == "bash":
            fire = given.command
        elif case.query.next:
            fire = given.second_look
        else:
            by_kind = np.array([given.with_examples, given.without_examples, given.skill])
            if case.query.context.strip():
                odds = by_kind * given.mid_conversation_odds
                by_kind = odds / (odds + 1 - by_kind)
            fire, scales = 1.0, by_kind[case.in_play.kinds]
        return Thresholds(fire, fire * self._boost, math.inf, settings.near_miss_margin, scales)

    @cached_property
    def _boost(self) -> float:
        """A parent lowers a threshold in the proportion that it lowers the reference rule's."""
        usual = Settings.semantic_fire_probability
        reference = Thresholds.of(replace(self._settings, semantic_fire_probability=usual))
        return min(reference.boosted / reference.fire, 1)

    def _lane_for(self, case: Case) -> str:
        """The English model is the better one at English, whatever the user's language."""
        if not self._multilingual:
            return self._english
        texts = (case.excerpt.request, case.excerpt.text)
        is_foreign = case.query.surface != "bash" and any(map(foreign_language, texts))
        if self._settings.localized and not is_foreign:
            is_foreign = min(map(case.in_play.bodies.familiarity, texts)) < _ENGLISH_FAMILIARITY
        return self._multilingual[0] if is_foreign else self._english


def _encode(vectors: Vectors, lane: str, text: str) -> Floats:
    return vectors.encode(lane, [text])


class Scored:
    def __init__(
        self,
        case: Case,
        texts: TurnTexts,
        vectors: Vectors,
        lane: str,
        numbers: FittedNumbers,
        acts: ActReader,
    ) -> None:
        self.scorer = numbers.second_look if texts.next else numbers.prompts
        if case.query.surface == "bash":
            self.scorer = numbers.commands
        self._case = case
        self._embedded = vectors.of_ways(lane)
        self._vectors = vectors.encode(lane, texts.all)
        self._numbers = numbers
        self._comparison = compare(case, texts, self._vectors, self._embedded, lane, acts)
        crowding = self._embedded.crowding[case.in_play.columns]
        self._rivals = rivals_of(self._comparison, crowding, numbers)
        self._affinities = affinities(self._comparison, numbers.affinity, self._rivals)
        self._parts = logit_parts(self._comparison, self._affinities, self.scorer)
        self._logits = logits(self._comparison, self._parts, self.scorer)

    def evidence(self) -> Evidence:
        probabilities = {CHANNEL: sigmoid(self._logits)}
        case = self._case
        return Evidence(case.in_play.ways, case.hits, probabilities, explain=self._explain)

    def _explain(self, candidate: Candidate, way: int) -> Candidate:
        """Telling apart what the examples add takes a second pass, which a hook does without."""
        parts, rest = self._parts, "taught"
        if self._case.is_explained:
            parts, rest = self._parts_without_examples, "examples"
        contributions = dict(
            zip((*self.scorer.weights, *ADJUSTMENTS), parts[:, way].tolist(), strict=True)
        )
        contributions["bias"] = self.scorer.bias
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
        affinity = affinities(plain, self._numbers.affinity, self._rivals)
        return logit_parts(plain, affinity, self.scorer)

    def _closest_example(self, way: int, text: int) -> dict[str, object] | None:
        held = self._embedded.ways[self._case.in_play.columns[way]]
        if held is None or held.examples is None:
            return None
        cosines = held.examples @ self._vectors[text]
        closest = self._case.in_play.ways[way].all_examples[int(np.argmax(cosines))]
        return {"prompt": closest.prompt, "fires": closest.fires, "cosine": float(cosines.max())}
