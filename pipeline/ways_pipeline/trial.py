"""The candidate bundle under the runtime's own scanner, with nothing of the user's."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ways_pipeline import paths
from ways_pipeline.encoders import cached_encoder
from ways_pipeline.progress import progress
from ways_runtime.bundle.bundle import Bundle
from ways_runtime.bundle.cache import VectorCache
from ways_runtime.bundle.fitted import AnyNumbers
from ways_runtime.bundle.manifest import LateInteraction
from ways_runtime.files import Document
from ways_runtime.library.labels import Turn
from ways_runtime.library.library import Library
from ways_runtime.problems import Problems
from ways_runtime.review.evaluation import Result, run_turn
from ways_runtime.scan.scanner import Scanner
from ways_runtime.settings import Settings


class Trial:
    def __init__(
        self,
        rules: Mapping[str, AnyNumbers] | None = None,
        late: LateInteraction | None = None,
    ) -> None:
        """`rules` and `late` are tried in place of the candidate's own."""
        self.bundle = bundle = Bundle(paths.CANDIDATE)
        bundle.rules = rules or {}
        if late:
            bundle.manifest = replace(bundle.manifest, late_interaction=late)
        self.settings = Settings().overlaid(Document(Path(), bundle.manifest.runtime), Problems())
        self.encoders = {lane: cached_encoder(lane) for lane in bundle.lanes}
        self.library = Library.of([bundle.tree], self.settings.refire_presets)

    def scanner(self, rule: str, language: str) -> Scanner:
        settings = replace(self.settings, fire_rule=rule, language=language)
        cache = VectorCache(paths.VECTOR_CACHE)
        return Scanner(self.library, settings, self.bundle, cache, self.encoders)

    def credits(self, turn: Turn) -> bool:
        """Whether the bundle, as it ships, is set to read the turn's language."""
        return turn.lang == "en" or self.settings.localized

    def run(self, turns: Sequence[Turn], rule: str, *, quietly: bool = False) -> list[Result]:
        """A turn in another language is run in localized mode, as its writer would have it."""
        usual, localized = self.scanner(rule, self.settings.language), self.scanner(rule, "any")
        return [
            run_turn(usual if turn.lang == "en" else localized, turn)
            for turn in (turns if quietly else progress(turns, f"Running the {rule} rule"))
        ]
