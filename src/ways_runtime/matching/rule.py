"""The Rule seam: from a text and its regex hits to a probability for each way."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar, Protocol

from ways_runtime import registry
from ways_runtime.bundle.bundle import Bundle
from ways_runtime.embedding.encoder import ENGLISH, MULTILINGUAL
from ways_runtime.embedding.index import Vectors
from ways_runtime.library.way import Way
from ways_runtime.matching.decide import Evidence, Hit, Thresholds
from ways_runtime.matching.decision import Candidate, Tier
from ways_runtime.matching.in_play import InPlay
from ways_runtime.matching.query import Query
from ways_runtime.problems import Fault
from ways_runtime.settings import Settings
from ways_runtime.text.excerpt import Excerpt


@dataclass(frozen=True)
class Case:
    """What a rule is asked to weigh."""

    query: Query
    excerpt: Excerpt
    in_play: InPlay
    hits: Mapping[int, Hit]
    is_explained: bool = False
    """Whether a person will read the reasons."""

    def as_in_agent_ways(self) -> "Case":
        """There, a `pattern` that hits a command's description fires, whatever the meaning."""
        if self.query.surface != "bash":
            return self
        hits = {way: replace(hit, needs_floor=False) for way, hit in self.hits.items()}
        return replace(self, hits=hits)


@dataclass(frozen=True)
class Weighing:
    tier: Tier
    evidence: Evidence
    thresholds: Thresholds
    faults: tuple[Fault, ...] = ()


class Rule(Protocol):
    reads_examples: ClassVar[bool] = False
    """Whether each way's profile and examples must be embedded, as well as its aliases."""
    looks_again: ClassVar[bool] = False
    """Whether it weighs a prompt anew with the agent's first words."""
    puts_the_team_first: ClassVar[bool] = False
    """Whether the project's and the user's guidance goes before the bundle's, and displaces it."""
    ignores: ClassVar[tuple[tuple[str, str], ...]] = ()
    """Other rules' settings, each with the one that does the like for this rule."""

    def __init__(self, bundle: Bundle, vectors: Vectors, settings: Settings) -> None: ...

    @staticmethod
    def can_use(bundle: Bundle) -> bool:
        return True

    @staticmethod
    def lanes(bundle: Bundle, settings: Settings) -> list[str]:
        """Those that it reads, the English one first."""
        return [ENGLISH, *[MULTILINGUAL] * settings.localized]

    def weigh(self, case: Case) -> Weighing:
        """May raise BundleError, and regexes then decide alone."""

    def reason(self, candidate: Candidate) -> str:
        """In a few words, why a way that was scored did or did not fire."""

    def covered_by(self, guidance: Way, in_play: InPlay) -> list[str]:
        """The bundle's ways that have the same subject as a team's own guidance."""
        return []


def choose_rule(settings: Settings, bundle: Bundle | None) -> tuple[str, type[Rule]]:
    """The one place that says which rule is in force, and under what name."""
    if bundle is None:
        return settings.fire_rule, KeywordOnlyRule
    asked_for: type[Rule] = registry.load(registry.RULES[settings.fire_rule])
    if asked_for.can_use(bundle):
        return settings.fire_rule, asked_for
    return registry.FALLBACK_RULE, registry.load(registry.RULES[registry.FALLBACK_RULE])


class KeywordOnlyRule(Rule):
    """A way fires if its regex hits. It decides when there is no bundle, or no text to embed."""

    def __init__(self, bundle: Bundle | None, vectors: Vectors | None, settings: Settings) -> None:
        self._thresholds = Thresholds.of(settings)

    def weigh(self, case: Case) -> Weighing:
        return Weighing("keyword-only", Evidence(case.in_play.ways, case.hits), self._thresholds)

    def reason(self, candidate: Candidate) -> str:
        return "no regex hit"
