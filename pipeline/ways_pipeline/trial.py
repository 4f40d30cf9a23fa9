"""The candidate bundle under the runtime's own scanner, with nothing of the user's."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path

from threadpoolctl import threadpool_limits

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

_TURNS_WORTH_A_WORKER = 500
_TURNS_AT_ONCE = 50
# Each may load every encoder.
_MOST_WORKERS = 4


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

    def runner(self, rule: str) -> Callable[[Turn], Result]:
        """A turn in another language is run in localized mode, as its writer would have it."""
        usual, localized = self.scanner(rule, self.settings.language), self.scanner(rule, "any")
        return lambda turn: run_turn(usual if turn.lang == "en" else localized, turn)

    def run(self, turns: Sequence[Turn], rule: str) -> list[Result]:
        """Many turns are shared between processes, since most of their time is Python's own."""
        what = f"Running the {rule} rule"
        workers = min(len(turns) // _TURNS_WORTH_A_WORKER, os.cpu_count() or 1, _MOST_WORKERS)
        if workers < 2:
            return list(map(self.runner(rule), progress(turns, what)))
        trial = (self.bundle.rules, self.bundle.manifest.late_interaction, rule)
        with ProcessPoolExecutor(workers, get_context("spawn"), _start_worker, trial) as pool:
            results = pool.map(_run_in_worker, turns, chunksize=_TURNS_AT_ONCE)
            return list(progress(results, what, total=len(turns)))


_worker: dict[str, Callable[[Turn], Result]] = {}


def _start_worker(rules: Rules, late: LateInteraction, rule: str) -> None:
    threadpool_limits(1)
    _worker["run"] = Trial(rules, late).runner(rule)


def _run_in_worker(turn: Turn) -> Result:
    return _worker["run"](turn)
