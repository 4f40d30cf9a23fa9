"""The rule of agent-ways. docs/fire-rule.md describes it, and lists where it differs."""

from dataclasses import replace

from ways_runtime.bundle.bundle import Bundle
from ways_runtime.embedding.encoder import ENGLISH, Floats
from ways_runtime.embedding.index import Vectors
from ways_runtime.embedding.stacks import Embedded
from ways_runtime.matching.decide import Evidence, Thresholds
from ways_runtime.matching.decision import Candidate, Tier
from ways_runtime.matching.late import MIN_CHUNKS, LateVerdicts, late_interaction
from ways_runtime.matching.rule import Case, Rule, Weighing
from ways_runtime.problems import BundleError, Fault
from ways_runtime.settings import Settings


class ReferenceRule(Rule):
    ignores = (("fire_probability", "semantic_fire_probability"),)

    def __init__(self, bundle: Bundle, vectors: Vectors, settings: Settings) -> None:
        self._vectors = vectors
        self._manifest = bundle.manifest
        self._thresholds = Thresholds.of(settings)

    def weigh(self, case: Case) -> Weighing:
        case = case.as_in_agent_ways()
        evidence = Evidence(case.in_play.ways, case.hits)
        faults = []
        for lane in self._vectors.lanes:
            try:
                evidence = self._with_lane(lane, evidence, case)
            except BundleError as error:
                faults.append(Fault(str(error)))  # The other lane may still work.
        return Weighing(_tier(evidence), evidence, self._thresholds, tuple(faults))

    def reason(self, candidate: Candidate) -> str:
        limits = self._manifest.late_interaction
        sign = "≥" if candidate.fired else "<"
        if candidate.outcome == "keyword-gated":
            return f"p < {self._thresholds.keyword_floor:.2f}"
        if candidate.peak is None:
            return f"p {sign} {candidate.threshold:.2f}"
        if candidate.confirm is not None:
            return f"confirm {sign} {limits.confirm_gate:.2f}"
        if candidate.outcome == "capped":
            return f"not among the {limits.max_winners_to_confirm} highest peaks"
        if candidate.outcome == "not-confirmed":
            return "its body has no sentence to confirm against"
        if candidate.peak >= limits.peak_gate or (candidate.share or 0) >= limits.share_gate:
            return "crowded out by closer ways"
        return f"share < {limits.share_gate:.2f}, peak < {limits.peak_gate:.2f}"

    def _with_lane(self, lane: str, evidence: Evidence, case: Case) -> Evidence:
        curve = self._manifest.calibration.get(lane)
        chunks = self._chunks(lane, case)
        texts = [case.excerpt.text, *chunks] if curve else chunks
        if not texts:
            return evidence
        embedded = self._vectors.of_ways(lane)
        vectors = self._vectors.encode(lane, texts)
        cosines = embedded.aliases.cosines(vectors)[:, case.in_play.columns]
        if chunks:
            rows = slice(-len(chunks), None)
            late = self._late(chunks, vectors[rows], cosines[rows], embedded, case)
            evidence = replace(evidence, late=late)
        if not curve:
            return evidence

        probabilities = curve.probability(cosines[0])
        kind = "bash" if case.query.surface == "bash" else "embedding"
        by_channel = {**evidence.probabilities, f"semantic:{kind}:{lane}": probabilities}
        evidence = replace(evidence, probabilities=by_channel)
        if case.excerpt.context and self._vetoes_a_keyword(case, probabilities):
            # The response may be about something else, so the prompt gets a chance alone.
            request = self._vectors.encode(lane, [case.excerpt.request])
            alone = curve.probability(embedded.aliases.cosines(request)[0, case.in_play.columns])
            evidence = replace(evidence, without_response=[*evidence.without_response, alone])
        return evidence

    def _chunks(self, lane: str, case: Case) -> list[str]:
        """The sentences for late interaction, or none where it does not apply."""
        if lane != ENGLISH or case.query.surface == "bash":
            return []
        chunks = case.excerpt.chunks(self._manifest.text)
        if len(chunks) < MIN_CHUNKS:
            return []
        return chunks

    def _vetoes_a_keyword(self, case: Case, probabilities: Floats) -> bool:
        floor = self._thresholds.keyword_floor
        return any(hit.needs_floor and probabilities[way] < floor for way, hit in case.hits.items())

    def _late(
        self, chunks: list[str], vectors: Floats, cosines: Floats, embedded: Embedded, case: Case
    ) -> LateVerdicts:
        def body_cosine(way: int, chunk: int) -> float | None:
            held = embedded.ways[case.in_play.columns[way]]
            if held is None or not len(held.vectors.chunks):
                return None
            return float((held.vectors.chunks @ vectors[chunk]).max())

        return late_interaction(chunks, cosines, body_cosine, self._manifest.late_interaction)


def _tier(evidence: Evidence) -> Tier:
    if evidence.late:
        return "late-interaction"
    if evidence.probabilities:
        return "single-vector"
    return "keyword-only"
