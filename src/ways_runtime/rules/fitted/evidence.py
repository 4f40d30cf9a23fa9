"""The fitted rule's probabilities, and its reasons for each."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from ways_runtime.bundle.curve import sigmoid
from ways_runtime.bundle.encoder import Floats
from ways_runtime.bundle.fitted import FittedNumbers
from ways_runtime.matching.decide import Evidence
from ways_runtime.matching.decision import Candidate
from ways_runtime.rules.fitted.comparison import compare
from ways_runtime.rules.fitted.features import affinities, logit_parts, logits
from ways_runtime.rules.fitted.texts import TurnTexts
from ways_runtime.scan.rule import Case
from ways_runtime.scan.vectors import Vectors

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
        if self._case.in_full:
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
        rows = self._embedded.examples[self._case.in_play.columns[way]]
        if rows is None:
            return None
        cosines = rows @ self._vectors[text]
        closest = self._case.in_play.ways[way].all_examples[int(np.argmax(cosines))]
        return {"prompt": closest.prompt, "fires": closest.fires, "cosine": float(cosines.max())}
