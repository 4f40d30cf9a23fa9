"""The Scanner: picks the ways in play, runs their regexes, and asks the rule."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ways_runtime.bundle.bundle import Bundle, section_numbers
from ways_runtime.embedding.cache import VectorCache
from ways_runtime.embedding.encoder import ENGLISH, MULTILINGUAL_LANES
from ways_runtime.embedding.index import Readiness, Vectors
from ways_runtime.library.library import Library
from ways_runtime.library.way import Triggers, Way
from ways_runtime.matching.decide import REGEX_MATCH, decide
from ways_runtime.matching.decision import Candidate, Decision
from ways_runtime.matching.in_play import InPlay
from ways_runtime.matching.query import Query, Situation
from ways_runtime.matching.rule import Case, KeywordOnlyRule, Rule, Weighing, choose_rule
from ways_runtime.matching.sections import SectionRanker
from ways_runtime.matching.triggers import find_hits
from ways_runtime.problems import BundleError, Fault
from ways_runtime.settings import Settings
from ways_runtime.text.excerpt import Excerpt, TextSizes

_SITUATIONS_KEPT = 8


class Scanner:
    """Safe to share between threads. With no bundle, only regexes match."""

    def __init__(
        self,
        library: Library,
        settings: Settings,
        bundle: Bundle | None,
        cache: VectorCache,
        *,
        waits_for_vectors: bool = True,
        caches_queries: bool = False,
        lists_from: float = 1,
    ) -> None:
        """With `waits_for_vectors`, a scan first embeds any way that is not embedded yet.

        `caches_queries` suits a caller that scans the same texts run after run. A way that is as
        likely as `lists_from` is listed even in a decision that does not list all.
        """
        self._lists_from = lists_from
        self.library = library
        self.settings = settings
        self.ways = sorted(
            (way for way in library.ways if settings.switched_on(way.id)), key=lambda way: way.id
        )
        self.by_id: dict[str, Way] = {way.id: way for way in (*self.ways, *library.sections)}
        self.may_pause = any(triggers.pauses for way in self.ways for triggers in way.all_triggers)
        self.skill_names = {name for way in self.ways for name in way.skill_names}
        self.rule_name, rule = choose_rule(settings, bundle)
        self._keyword_only: Rule = KeywordOnlyRule(None, None, settings)
        self.rule: Rule = self._keyword_only
        self.sizes = TextSizes()
        self.vectors = None
        if bundle:
            self.sizes = bundle.manifest.text
            names = rule.lanes(bundle, settings)
            self.vectors = Vectors(
                [bundle.lanes[name] for name in names if name in bundle.lanes],
                self.ways,
                self.sizes,
                cache,
                with_examples=rule.reads_examples,
                waits_for_vectors=waits_for_vectors,
                caches_queries=caches_queries,
                on_demand=() if settings.localized else MULTILINGUAL_LANES,
            )
            self.rule = rule(bundle, self.vectors, settings)
        self._sections = None
        if library.sections:
            self._sections = SectionRanker(
                library,
                settings,
                section_numbers(bundle),
                bundle.lanes.get(ENGLISH) if bundle else None,
                cache,
                waits_for_vectors=waits_for_vectors,
            )
        self._conditional = [
            way for way in self.ways if way.triggers.conditional or way.is_for_one_folder
        ]
        self._in_play: dict[tuple[str, frozenset[str]], InPlay] = {}

    def in_play(self, situation: Situation) -> InPlay:
        """The ways that are enabled, in scope, and whose `when` holds."""
        unmet = frozenset(w.id for w in self._conditional if not situation.meets(w.triggers, w))
        unmet |= situation.unavailable
        key = (situation.scope, unmet)
        in_play = self._in_play.get(key)
        if in_play is None:
            if len(self._in_play) >= _SITUATIONS_KEPT:
                self._in_play.clear()
            columns = [
                column
                for column, way in enumerate(self.ways)
                if way.id not in unmet and self._in_scope(way.triggers, situation)
            ]
            in_play = self._in_play[key] = InPlay(self.ways, columns)
        return in_play

    def scan(self, query: Query, situation: Situation, *, lists_all_ways: bool = True) -> Decision:
        """Without `lists_all_ways`, the decision lists only the ways that came close."""
        if query.next and not self.rule.looks_again:
            return self.scan_documents(query, situation)
        in_play = self.in_play(situation)
        only_looks = query.only_looks(self.settings.read_only_commands)
        hits = find_hits(query, in_play, situation.project, by_pattern=not only_looks)
        excerpt = Excerpt("") if only_looks else query.excerpt(self.sizes)
        case = Case(query, excerpt, in_play, hits.ways, lists_all_ways)
        weighing = self._weigh(case)
        if query.surface == "bash":
            weighing = _for_a_command(weighing, in_play)
        candidates = decide(
            weighing.evidence,
            weighing.thresholds,
            situation.shown,
            None if lists_all_ways else self._lists_from,
        )
        checks = {}
        if query.is_tool_call:
            for index, match in _check_matches(hits.checks, weighing, in_play).items():
                if self.check_applies(in_play.ways[index], situation):
                    checks[in_play.ways[index].id] = match
        of_documents = self.scan_documents(query, situation)
        candidates = self._team_first(candidates, of_documents.candidates, in_play)
        faults = (*hits.faults, *weighing.faults, *of_documents.faults)
        return Decision(weighing.tier, candidates, excerpt.text, checks, faults)

    def look_again(
        self, decision: Decision, query: Query, situation: Situation, *, lists_all_ways: bool = True
    ) -> Decision:
        """To the first look's decision, add what the agent's words and files would then bring."""
        if query.next:
            again = self.scan(replace(query, files=()), situation, lists_all_ways=lists_all_ways)
            decision = decision.joined(again)
        if query.files:
            decision = decision.joined(self.scan_documents(replace(query, next=""), situation))
        return decision

    def scan_documents(self, query: Query, situation: Situation) -> Decision:
        """Only the sections, which only a prompt or a task can bring."""
        if self._sections is None or query.is_tool_call or not query.words.strip():
            return Decision("fitted")
        candidates, faults = self._sections.rank(query, situation)
        return Decision("fitted", candidates, faults=faults)

    def _team_first(
        self, ways: Sequence[Candidate], sections: Sequence[Candidate], in_play: InPlay
    ) -> list[Candidate]:
        """All in showing order. A bundle's way is displaced by the team's on the same subject."""
        fired = [way for way in ways if way.fired]
        whole = [section for section in sections if section.fired]
        rest = [candidate for candidate in (*ways, *sections) if not candidate.fired]
        parents = {parent for way in fired for parent in way.boosted_by}
        bundled = [c for c in fired if self.by_id[c.way].is_bundled and c.way not in parents]
        team = [*whole, *(way for way in fired if not self.by_id[way.way].is_bundled)]
        if self.rule.puts_the_team_first and bundled and team:
            # A skill is only pointed at, so it does not stand in for anything.
            shown = (self.by_id[c.way] for c in team if not self.by_id[c.way].skill)
            covered = {way for theirs in shown for way in self.rule.covered_by(theirs, in_play)}
            displaced = [way for way in bundled if way.way in covered]
            fired = [way for way in fired if way not in displaced]
            rest[:0] = [replace(way, outcome="displaced", channel=None) for way in displaced]
        return [*fired, *whole, *sorted(rest, key=lambda candidate: candidate.outcome != "pointed")]

    def warm_up(self, keep_going: Callable[[], bool], *, only_cached: bool = False) -> Readiness:
        """Load the encoders, and embed the sections and the ways that the bundle lacks."""
        parts = [
            part.warm_up(keep_going, only_cached=only_cached)
            for part in (self.vectors, self._sections)
            if part
        ]
        faults = dict.fromkeys(fault for part in parts for fault in part.faults)
        return Readiness(sum(part.waiting for part in parts), tuple(faults))

    def readiness(self) -> Readiness:
        """As `warm_up`, but it takes only what has been embedded before."""
        return self.warm_up(lambda: True, only_cached=True)

    def _weigh(self, case: Case) -> Weighing:
        switched_off = case.query.surface == "bash" and not self.settings.bash_semantic
        if switched_off or not case.excerpt.request or not case.in_play.ways:
            return self._keyword_only.weigh(case)
        try:
            return self.rule.weigh(case)
        except BundleError as error:
            return replace(self._keyword_only.weigh(case), faults=(Fault(str(error)),))

    def check_applies(self, way: Way, situation: Situation) -> bool:
        assert way.check
        triggers = way.check.triggers
        if triggers.scopes and situation.scope not in triggers.scopes:
            return False
        return situation.meets(triggers, way)

    def _in_scope(self, triggers: Triggers, situation: Situation) -> bool:
        return situation.scope in (triggers.scopes or self.settings.default_scope)


def _for_a_command(weighing: Weighing, in_play: InPlay) -> Weighing:
    """Its meaning never fires a way that waits for a state, and its near misses are not noted."""
    probabilities = {
        name: by_way.copy() for name, by_way in weighing.evidence.probabilities.items()
    }
    for by_way in probabilities.values():
        by_way[in_play.with_state] = np.nan
    return replace(
        weighing,
        evidence=replace(weighing.evidence, probabilities=probabilities),
        thresholds=replace(weighing.thresholds, near_miss_margin=0),
    )


def _check_matches(hit: frozenset[int], weighing: Weighing, in_play: InPlay) -> dict[int, float]:
    matches = dict.fromkeys(hit, REGEX_MATCH)
    for probabilities in weighing.evidence.probabilities.values():
        for index in in_play.with_check:
            if probabilities[index] >= weighing.thresholds.fire:
                matches[index] = max(matches.get(index, 0), float(probabilities[index]))
    return dict(sorted(matches.items()))
