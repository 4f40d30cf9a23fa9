"""What the commands that try a library share: the bundle and the ways that they work on."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import click
from rich.console import Console
from rich.progress import Progress

from ways_runtime import repository
from ways_runtime.bundle.bundle import Bundle
from ways_runtime.cli.output import say
from ways_runtime.embedding.cache import VectorCache
from ways_runtime.embedding.index import Readiness, for_seconds
from ways_runtime.evaluation.results import Result, run_turn
from ways_runtime.files import Document
from ways_runtime.install.completion import cached_starter
from ways_runtime.library.labels import Turn, WayNames, read_turns
from ways_runtime.library.library import Library
from ways_runtime.matching.scanner import Scanner
from ways_runtime.places import Places
from ways_runtime.problems import Problems, WaysError
from ways_runtime.project import PROJECT_WAYS, current_project
from ways_runtime.registry import RULES
from ways_runtime.settings import Settings
from ways_runtime.workspace import LIBRARY, Workspace, open_by_hand

_BAR_SECONDS = 1.0

ways_option = click.option(
    "--ways",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Use this folder as the only root. None of its scripts run.",
)
rule_option = click.option(
    "--rule", type=click.Choice(list(RULES)), help="In place of the `fire_rule` setting."
)
language_option = click.option(
    "--language", metavar="CODE", help="In place of the `language` setting."
)


def open_and_announce(ways: Path | None, overrides: Mapping[str, str | None]) -> Workspace:
    """With no bundle anywhere, regexes can still be tried on ways that are at hand."""
    workspace = open_by_hand(ways=ways, overrides=overrides, as_on_disk=True)
    if workspace.bundle:
        say(f"Using bundle {workspace.bundle.manifest.id} at {workspace.bundle.folder}", aside=True)
        for fault in workspace.bundle_faults():
            say(f"The bundle is degraded: {fault}", aside=True)
    elif workspace.library.ways:
        say(f"Only regexes can match: {workspace.bundle_error}", aside=True)
    else:
        raise WaysError(workspace.bundle_error)
    if any(tree.root.name == LIBRARY for tree in workspace.library.trees):
        say(f"Using the ways in {repository.WAYS} as they are on disk", aside=True)
    for problem in (*workspace.setting_problems, *workspace.library.problems.errors):
        say(str(problem), aside=True)
    for note in workspace.library.warning_summaries():
        say(note, aside=True)
    if ways and not workspace.library.ways:
        raise WaysError(f"no way loaded from {ways}; `ways lint {ways}` says why")
    stand_in = workspace.stand_in_rule()
    if stand_in:
        say(stand_in, aside=True)
    embed_with_progress(workspace.scanner)
    return workspace


def embed_with_progress(scanner: Scanner) -> None:
    waiting = scanner.readiness().waiting
    if not waiting:
        return
    say(f"Embedding {waiting} way(s) that the bundle lacks; this is done once.", aside=True)
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        bar, left = progress.add_task("Embedding", total=waiting), Readiness(waiting)
        while left.waiting and not left.faults:
            left = scanner.warm_up(for_seconds(_BAR_SECONDS))
            progress.update(bar, completed=waiting - left.waiting)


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
            bundle = cached_starter(Places.of(os.environ), partial(say, aside=True))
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
        scanner = Scanner(library, self.settings, self.bundle, cache, caches_queries=True)
        embed_with_progress(scanner)
        results = [run_turn(scanner, turn) for turn in turns]
        for fault in dict.fromkeys(f for result in results for f in result.decision.faults):
            if fault.way is None:
                raise WaysError(fault.message)
            say(str(fault), aside=True)
        say(f"By the {scanner.rule_name} rule of bundle {self.bundle.manifest.id}", aside=True)
        return results
