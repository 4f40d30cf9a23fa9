"""What the commands that try a library share: the bundle and the ways that they work on."""

import os
from collections.abc import Mapping
from pathlib import Path

import click
from rich.console import Console
from rich.progress import Progress

from ways_runtime import repository
from ways_runtime.cli.output import say
from ways_runtime.embedding.index import Readiness, for_seconds
from ways_runtime.library.way import LIBRARY_ROOT
from ways_runtime.matching.scanner import Scanner
from ways_runtime.problems import WaysError
from ways_runtime.project import PROJECT_WAYS, current_project
from ways_runtime.registry import RULES
from ways_runtime.workspace import Workspace, open_by_hand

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


def open_and_announce(ways: Path | None, overrides: Mapping[str, object]) -> Workspace:
    """With no bundle anywhere, regexes can still be tried on ways that are at hand."""
    workspace = open_by_hand(ways=ways, overrides=overrides, as_on_disk=True)
    if workspace.bundle:
        say(f"Using bundle {workspace.bundle.manifest.id} at {workspace.bundle.folder}", aside=True)
        for fault in workspace.bundle_faults():
            say(f"The bundle is degraded: {fault}", aside=True)
    elif workspace.library.by_id:
        say(f"Only regexes can match: {workspace.bundle_error}", aside=True)
    else:
        raise WaysError(workspace.bundle_error)
    if any(tree.root.name == LIBRARY_ROOT for tree in workspace.library.trees):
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
    say(f"Embedding {waiting} way(s) or section(s); this is done once.", aside=True)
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
