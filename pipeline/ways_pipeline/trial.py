"""The candidate bundle under the runtime's own scanner, with nothing of the user's."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ways_pipeline import paths
from ways_pipeline.operating import THRESHOLDS
from ways_pipeline.progress import progress
from ways_runtime.bundle.bundle import Bundle
from ways_runtime.bundle.manifest import LateInteraction
from ways_runtime.bundle.numbers import Rules
from ways_runtime.embedding.cache import VectorCache
from ways_runtime.evaluation.results import Result, run_turn
from ways_runtime.files import Document
from ways_runtime.library.labels import Turn
from ways_runtime.library.library import Library
from ways_runtime.matching.scanner import Scanner
from ways_runtime.problems import Problems
from ways_runtime.registry import DEFAULT_RULE
from ways_runtime.settings import Settings


class Trial:
    def __init__(
        self,
        rules: Rules | None = None,
        late: LateInteraction | None = None,
    ) -> None:
        """`rules` and `late` are tried in place of the candidate's own."""
        self.bundle = bundle = Bundle(paths.CANDIDATE, reproducible=True)
        bundle.rules = rules or {}
        if late:
            bundle.manifest = replace(bundle.manifest, late_interaction=late)
        self.settings = Settings().overlaid(Document(Path(), bundle.manifest.runtime), Problems())
        self.library = Library.of([bundle.tree], self.settings.refire_presets)

    def scanner(self, rule: str, language: str) -> Scanner:
        settings = replace(self.settings, fire_rule=rule, language=language)
        cache = VectorCache(paths.VECTOR_CACHE)
        lists_from = THRESHOLDS[0] if rule == DEFAULT_RULE else 1
        return Scanner(
            self.library, settings, self.bundle, cache, caches_queries=True, lists_from=lists_from
        )

    def credits(self, turn: Turn) -> bool:
        """Whether the bundle, as it ships, reads that language for all who install it."""
        return turn.lang == "en" or self.settings.localized

    def run(self, turns: Sequence[Turn], rule: str, *, quietly: bool = False) -> list[Result]:
        """A turn in another language is run in localized mode, as its writer would have it."""
        usual, localized = self.scanner(rule, self.settings.language), self.scanner(rule, "any")
        return [
            run_turn(usual if turn.lang == "en" else localized, turn)
            for turn in (turns if quietly else progress(turns, f"Running the {rule} rule"))
        ]
