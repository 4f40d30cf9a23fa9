"""The Scanner: picks the ways in play, gathers their evidence, and calls the rule."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ways_runtime.bundle.bundle import Bundle
from ways_runtime.bundle.cache import VectorCache
from ways_runtime.bundle.encoder import Encoder
from ways_runtime.bundle.manifest import BundleError
from ways_runtime.library.library import Library
from ways_runtime.library.way import Triggers
from ways_runtime.matching.checks import REGEX_MATCH
from ways_runtime.matching.decision import Decision, Tier
from ways_runtime.matching.fitted import fitted_evidence
from ways_runtime.matching.rule import Bars, Evidence, decide
from ways_runtime.scan.lineup import Lineup
from ways_runtime.scan.query import Query
from ways_runtime.scan.semantics import Semantics
from ways_runtime.scan.situation import Fault, Situation
from ways_runtime.settings import Settings
from ways_runtime.text.surface import Surface, TextSizes

_LINEUPS_KEPT = 8


class Scanner:
    """Safe to share between threads. With no bundle, only regexes match."""

    def __init__(
        self,
        library: Library,
        settings: Settings,
        bundle: Bundle | None,
        cache: VectorCache,
        encoders: Mapping[str, Encoder] | None = None,
    ) -> None:
        self.library = library
        self.settings = settings
        self.ways = sorted(
            (way for way in library.ways if settings.switched_on(way.id)), key=lambda way: way.id
        )
        self.semantics = Semantics(bundle, self.ways, settings, cache, encoders) if bundle else None
        self.fitted = settings.fire_rule == "fitted" and bool(bundle and bundle.rules)
        self.sizes = bundle.manifest.text if bundle else TextSizes()
        self._conditional = [way for way in self.ways if way.triggers.conditional]
        self._lineups: dict[tuple[str, frozenset[str]], Lineup] = {}

    def lineup(self, situation: Situation) -> Lineup:
        """The ways that are enabled, in scope, and whose `when` holds."""
        unmet = frozenset(w.id for w in self._conditional if not situation.meets(w.triggers, w))
        key = (situation.scope, unmet)
        if (lineup := self._lineups.get(key)) is None:
            if len(self._lineups) >= _LINEUPS_KEPT:
                self._lineups.clear()
            columns = [
                column
                for column, way in enumerate(self.ways)
                if way.id not in unmet and self._in_scope(way.triggers, situation)
            ]
            lineup = self._lineups[key] = Lineup(self.ways, columns)
        return lineup

    def scan(self, query: Query, situation: Situation, *, everyone: bool = True) -> Decision:
        """Without `everyone`, the decision lists only the ways that came close."""
        lineup = self.lineup(situation)
        evidence = Evidence(lineup.ways, query.hits(lineup, situation))
        bars = Bars.reference(self.settings)
        tier: Tier = "keyword-only"
        surface = Surface("") if query.kind == "file" else query.surface(self.sizes)
        if surface.request and (query.kind != "bash" or self.settings.bash_semantic):
            tier, evidence, bars = self._weigh(query, surface, evidence, lineup, situation)
        if query.kind == "bash":
            evidence = _without_state_ways(evidence, lineup)
            bars = replace(bars, near_miss_margin=0)
        candidates = decide(evidence, bars, situation.shown, everyone=everyone)
        checks = self._checks(query, evidence, bars, lineup, situation)
        return Decision(tier, candidates, surface.whole, checks)

    def warm_up(self, situation: Situation) -> int:
        """Load the encoders and embed what the situation allows. Returns how many ways wait."""
        return self.semantics.warm_up(situation) if self.semantics else 0

    def _weigh(
        self, query: Query, surface: Surface, hits: Evidence, lineup: Lineup, situation: Situation
    ) -> tuple[Tier, Evidence, Bars]:
        bars = Bars.reference(self.settings)
        if not self.semantics or not lineup.ways:
            return "keyword-only", hits, bars
        if self.fitted:
            lane = self.semantics.lane_to_read(surface, lineup)
            rule = self.semantics.bundle.rules[lane]
            try:
                reading = self.semantics.read(lane, surface, lineup, hits.hits, situation)
            except BundleError as error:
                situation.faults.append(Fault(str(error)))
                return "keyword-only", hits, bars
            evidence = fitted_evidence(lineup.ways, hits.hits, reading, rule)
            return "fitted", evidence, Bars.fitted(self.settings, rule.threshold)
        bash = query.kind == "bash"
        evidence = self.semantics.for_reference(hits, surface, lineup, situation, bash)
        if evidence.late:
            return "late-interaction", evidence, bars
        return "single-vector" if evidence.probabilities else "keyword-only", evidence, bars

    def _checks(
        self, query: Query, evidence: Evidence, bars: Bars, lineup: Lineup, situation: Situation
    ) -> dict[str, float]:
        if query.kind not in ("bash", "file"):
            return {}
        matches = dict.fromkeys(query.hits(lineup, situation, of_checks=True), REGEX_MATCH)
        for probabilities in evidence.probabilities.values():
            for index in lineup.with_check:
                if probabilities[index] >= bars.fire:
                    matches[index] = max(matches.get(index, 0), float(probabilities[index]))
        return {
            way.id: match
            for index, match in sorted(matches.items())
            if (check := (way := lineup.ways[index]).check)
            and (not check.triggers.scopes or self._in_scope(check.triggers, situation))
            and situation.meets(check.triggers, way)
        }

    def _in_scope(self, triggers: Triggers, situation: Situation) -> bool:
        return situation.scope in (triggers.scopes or self.settings.default_scope)


def _without_state_ways(evidence: Evidence, lineup: Lineup) -> Evidence:
    """A command's meaning never fires a way that waits for a state."""
    for probabilities in evidence.probabilities.values():
        probabilities[lineup.with_state] = np.nan
    return evidence
