"""What `check` and `diff` share: one library, tried by itself as it is on disk."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ways_runtime.bundle.bundle import Bundle
from ways_runtime.bundle.cache import CachingEncoder, VectorCache
from ways_runtime.bundle.encoder import Encoder
from ways_runtime.cli.opening import embed_with_progress
from ways_runtime.cli.output import say
from ways_runtime.files import Document
from ways_runtime.install.spare import spare_starter
from ways_runtime.library.labels import Turn, WayNames, read_turns
from ways_runtime.library.library import Library
from ways_runtime.places import Places
from ways_runtime.problems import Problems, WaysError
from ways_runtime.project import PROJECT_WAYS, current_project
from ways_runtime.review.evaluation import Result, run_turn
from ways_runtime.scan import repository
from ways_runtime.scan.by_hand import open_by_hand
from ways_runtime.scan.scanner import Scanner
from ways_runtime.settings import Settings


def nearest_library() -> Path:
    if repository.WAYS.is_dir():
        return repository.WAYS
    return current_project(os.environ).folder / PROJECT_WAYS


@dataclass(frozen=True)
class LibraryRun:
    folder: Path
    bundle: Bundle
    settings: Settings
    """The repository's, or else the bundle's. The user's own would make the result theirs alone."""

    @classmethod
    def of(cls, folder: Path | None, rule: str | None) -> "LibraryRun":
        folder = folder or nearest_library()
        if not folder.is_dir():
            raise WaysError(f"there are no ways in {folder}; name a folder, or run `ways new ID`")
        bundle = open_by_hand(ways=folder).bundle
        if bundle is None:
            bundle = spare_starter(Places.of(os.environ), partial(say, aside=True))
        defaults = Document(bundle.folder, bundle.manifest.runtime)
        run = cls(folder, bundle, Settings())
        if run.is_repository:
            defaults = repository.section("runtime")
        settings = Settings().overlaid(defaults, Problems())
        return replace(run, settings=replace(settings, fire_rule=rule or settings.fire_rule))

    @property
    def is_repository(self) -> bool:
        return repository.is_here() and self.folder.resolve() == repository.WAYS.resolve()

    def labelled_turns(self, library: Library, problems: Problems) -> list[Turn]:
        if not self.is_repository:
            return []
        names = WayNames(way.id for way in library.ways)
        return [t for path in repository.turn_files() for t in read_turns(path, names, problems)]

    def run(self, library: Library, turns: Sequence[Turn]) -> list[Result]:
        """Prompts' vectors are cached like ways', so a second run embeds only what was edited."""
        cache = VectorCache(Places.of(os.environ).vector_cache)
        encoders: dict[str, Encoder] = {
            name: CachingEncoder(lane, lane.model.fingerprint, cache)
            for name, lane in self.bundle.lanes.items()
        }
        scanner = Scanner(library, self.settings, self.bundle, cache, encoders)
        embed_with_progress(scanner)
        results = [run_turn(scanner, turn) for turn in turns]
        for fault in dict.fromkeys(f for result in results for f in result.decision.faults):
            if fault.way is None:
                raise WaysError(fault.message)
            say(str(fault), aside=True)
        say(f"By the {scanner.rule_name} rule of bundle {self.bundle.manifest.id}", aside=True)
        return results
