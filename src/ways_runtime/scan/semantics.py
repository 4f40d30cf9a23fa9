"""The semantic evidence for a surface, as each rule wants it."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ways_runtime.bundle.bundle import Bundle
from ways_runtime.bundle.cache import VectorCache
from ways_runtime.bundle.curve import Curve
from ways_runtime.bundle.encoder import Encoder, Floats
from ways_runtime.bundle.manifest import ENGLISH, MULTILINGUAL, BundleError
from ways_runtime.library.way import Way
from ways_runtime.matching.fitted import Reading
from ways_runtime.matching.late import MIN_CHUNKS, LateVerdicts, late_interaction
from ways_runtime.matching.rule import Bars, Evidence, Hit
from ways_runtime.scan.index import Embedded, LaneIndex
from ways_runtime.scan.lineup import Lineup
from ways_runtime.scan.situation import Fault, Situation
from ways_runtime.settings import Settings
from ways_runtime.text.surface import Surface

# A request this familiar is English. Either mistake is cheap: the multilingual lane reads English
# too, and a foreign request made mostly of the library's words says its topic in them.
_ENGLISH_FAMILIARITY = 0.6

NO_LANE_FOR_LANGUAGE = (
    "`language` asks for the multilingual lane, which the bundle lacks; run `ways install` again "
    "with `--language CODE`, or rebuild the bundle with that lane"
)


class Semantics:
    def __init__(
        self,
        bundle: Bundle,
        ways: Sequence[Way],
        settings: Settings,
        cache: VectorCache,
        encoders: Mapping[str, Encoder] | None = None,
    ) -> None:
        """`encoders` stand in for the bundle's on queries, for a caller that repeats them."""
        wanted = (ENGLISH, MULTILINGUAL) if settings.localized else (ENGLISH,)
        self.lanes = [lane for lane in wanted if lane in bundle.lanes]
        self.lacks_language = settings.localized and MULTILINGUAL not in self.lanes
        self.bundle = bundle
        self._ways = ways
        self._settings = settings
        self._cache = cache
        self._encoders = encoders or bundle.lanes
        self._indexes: dict[str, LaneIndex] = {}
        self._indexing = threading.Lock()

    def index(self, lane: str) -> LaneIndex:
        with self._indexing:
            if lane not in self._indexes:
                self._indexes[lane] = LaneIndex(
                    self.bundle.lanes[lane],
                    self._ways,
                    self.bundle.manifest.text,
                    self._cache,
                    profile=self._settings.fire_rule == "fitted",
                )
            return self._indexes[lane]

    def warm_up(self, situation: Situation) -> int:
        waiting: set[int] = set()
        for lane in self.lanes:
            try:
                self.bundle.lanes[lane].encode([])
                self.index(lane).ready(situation)
                waiting.update(self.index(lane).waiting)
            except BundleError as error:
                situation.faults.append(Fault(str(error)))
        return len(waiting)

    def for_reference(
        self, evidence: Evidence, surface: Surface, lineup: Lineup, situation: Situation, bash: bool
    ) -> Evidence:
        """The evidence with what each lane has to add. A broken lane adds nothing."""
        for lane in self.lanes:
            try:
                evidence = self._add_lane(lane, evidence, surface, lineup, situation, bash)
            except BundleError as error:
                situation.faults.append(Fault(str(error)))
        return evidence

    def lane_to_read(self, surface: Surface, lineup: Lineup) -> str:
        """The English model is the better one at English, in localized mode too."""
        if MULTILINGUAL in self.lanes and MULTILINGUAL in self.bundle.rules:
            familiar = (
                lineup.bodies.familiarity(text) >= _ENGLISH_FAMILIARITY
                for text in (surface.request, surface.whole)
            )
            return ENGLISH if all(familiar) else MULTILINGUAL
        return ENGLISH

    def read(
        self,
        lane: str,
        surface: Surface,
        lineup: Lineup,
        hits: Mapping[int, Hit],
        situation: Situation,
    ) -> Reading:
        """The fitted rule's inputs."""
        statements = surface.statements(self.bundle.manifest.text)
        texts = surface.parts(self.bundle.manifest.text)
        profiles = self.index(lane).ready(situation).profiles
        vectors = self._encoders[lane].encode(texts)
        aliases = lineup.english_aliases if lane == ENGLISH else lineup.all_aliases
        similarities = np.stack(
            [
                profiles.cosines(vectors)[:, lineup.columns],
                [aliases.scores(text) for text in texts],
                [lineup.bodies.scores(text) for text in texts],
            ],
            axis=-1,
        )
        keyword = np.zeros(len(lineup.ways))
        keyword[list(hits)] = 1
        response = texts.index(surface.context) if surface.context else None
        return Reading(
            surface=surface,
            statements=statements,
            of_request=similarities[0],
            of_statements=similarities[[texts.index(statement) for statement in statements]],
            of_response=None if response is None else similarities[response],
            request_vector=vectors[0],
            response_vector=None if response is None else vectors[response],
            keyword=keyword,
        )

    def _add_lane(
        self,
        lane: str,
        evidence: Evidence,
        surface: Surface,
        lineup: Lineup,
        situation: Situation,
        bash: bool,
    ) -> Evidence:
        curve = self.bundle.lanes[lane].curve
        chunks = surface.chunks(self.bundle.manifest.text) if lane == ENGLISH and not bash else []
        if len(chunks) < MIN_CHUNKS:
            chunks = []
        if not curve and not chunks:
            return evidence
        embedded = self.index(lane).ready(situation)
        vectors = self._encoders[lane].encode([surface.whole, *chunks] if curve else chunks)
        cosines = embedded.aliases.cosines(vectors)[:, lineup.columns]
        if chunks:
            rows = slice(-len(chunks), None)
            late = self._late(chunks, vectors[rows], cosines[rows], embedded, lineup)
            evidence = replace(evidence, late=late)
        if not curve:
            return evidence
        probabilities = curve.probability(cosines[0])
        channel = f"semantic:{'bash' if bash else 'embedding'}:{lane}"
        evidence = replace(
            evidence, probabilities={**evidence.probabilities, channel: probabilities}
        )
        if surface.request and surface.context and self._vetoes(evidence.hits, probabilities):
            alone = self._probabilities(lane, curve, surface.request, embedded)[lineup.columns]
            evidence = replace(evidence, without_response=[*evidence.without_response, alone])
        return evidence

    def _vetoes(self, hits: Mapping[int, Hit], probabilities: Floats) -> bool:
        floor = Bars.reference(self._settings).keyword_floor
        return any(hit.needs_floor and probabilities[way] < floor for way, hit in hits.items())

    def _probabilities(self, lane: str, curve: Curve, text: str, embedded: Embedded) -> Floats:
        return curve.probability(embedded.aliases.cosines(self._encoders[lane].encode([text]))[0])

    def _late(
        self,
        chunks: list[str],
        vectors: Floats,
        cosines: Floats,
        embedded: Embedded,
        lineup: Lineup,
    ) -> LateVerdicts:
        def body_cosine(way: int, chunk: int) -> float | None:
            own = embedded.vectors[lineup.columns[way]]
            return float((own.chunks @ vectors[chunk]).max()) if own and len(own.chunks) else None

        return late_interaction(chunks, cosines, body_cosine, self.bundle.manifest.late_interaction)
