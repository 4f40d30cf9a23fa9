"""`ways install`, and `ways uninstall`, which undoes it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import click

from ways_runtime.bundle.bundle import Bundle
from ways_runtime.bundle.manifest import BundleError, Manifest
from ways_runtime.cli.output import say
from ways_runtime.hooks import residents
from ways_runtime.hosts.host import host_named
from ways_runtime.install import bundles, sources
from ways_runtime.install.choices import Choices
from ways_runtime.install.command import hook_command
from ways_runtime.install.completion import complete
from ways_runtime.install.proof import prove
from ways_runtime.places import Places, current_project
from ways_runtime.problems import WaysError
from ways_runtime.session.store import check_sqlite

project_option = click.option(
    "--project", "for_project", is_flag=True, help="For the current project alone."
)
models_option = click.option(
    "--models",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Take the encoders' files from this folder, and download nothing.",
)
_dry_run_option = click.option("--dry-run", is_flag=True, help="Say what would change, and stop.")


@click.command()
@click.argument("source", metavar="[BUNDLE|URL]", required=False)
@click.option("--language", metavar="CODE", help="The language of your prompts, if not English.")
@models_option
@project_option
@_dry_run_option
def install(
    source: str | None, language: str | None, models: Path | None, for_project: bool, dry_run: bool
) -> None:
    """Install the starter library, or BUNDLE, and register the hooks with your coding agent."""
    places, project = Places.of(os.environ), current_project(os.environ)
    scope = project if for_project else None
    host, link = host_named(), places.installed_bundle(scope)
    settings_file = host.hooks(places, scope).file  # If it cannot be read, nothing is changed.
    check_sqlite(places.store)
    command = hook_command(os.environ)
    with sources.fetched(source) as bundle:
        _describe(bundle, link)
        choices = Choices.of(bundle, places, project, link, language, is_starter=source is None)
        for note in choices.notes:
            say(note)
        if dry_run:
            say(f"Would put it at {link}, and this hook in {settings_file}:\n  {command}")
        else:
            with bundles.replacing(places, link) as home:
                put_in_place(bundle, source, home, choices, models)
            host.install(places, scope, command)
            residents.stop_all()
            say(f"Installed it at {link}, with hooks in {settings_file}.")
            say(
                f"Guidance starts with {host.title}'s next session; `ways status` says how it goes."
            )
    print_switch(host.advice(places, project, os.environ))


def put_in_place(
    bundle: Bundle, source: str | None, home: Path, choices: Choices, models: Path | None
) -> None:
    with _nothing_lost():
        complete(bundle, home, choices, models, say)
        fired = prove(home, host_named(), hook_command(os.environ), os.environ)
    sources.remember(source, home)
    if fired:
        say(f"In a trial, the hook fired {fired} by meaning.")


def _describe(bundle: Bundle, link: Path) -> None:
    manifest = bundle.manifest
    say(f"Bundle {manifest.id}: {manifest.counts.get('ways', 0)} ways, and every hash matches.")
    with suppress(BundleError):
        former = Manifest.read(link)
        if former.id != manifest.id:
            say(f"It replaces bundle {former.id}, of {former.counts.get('ways', 0)} ways.")
    scripts = bundles.scripts_in(bundle)
    say("It brings these scripts, which will run as you:" if scripts else "It brings no scripts.")
    for script in scripts:
        say(f"  {script}")


@contextmanager
def _nothing_lost() -> Iterator[None]:
    kept = "Nothing was installed, and any former installation is as it was."
    try:
        yield
    except KeyboardInterrupt:
        raise WaysError(f"interrupted; run the same command again to finish\n{kept}") from None
    except WaysError as error:
        raise WaysError(f"{error}\n{kept}") from error


@click.command()
@project_option
@_dry_run_option
def uninstall(for_project: bool, dry_run: bool) -> None:
    """Remove the hooks and the bundle that `ways install` added, and end the resident."""
    places, project = Places.of(os.environ), current_project(os.environ)
    scope = project if for_project else None
    host, link = host_named(), places.installed_bundle(scope)
    hooks = host.hooks(places, scope)
    found = {f"the hooks from {hooks.file}": hooks.command, f"{link}": link.is_symlink()}
    removed = " and ".join(what for what, is_there in found.items() if is_there)
    if not dry_run:
        host.uninstall(places, scope)
        residents.stop_all()
        bundles.remove(places, link)
    if removed:
        say(f"{'Would remove' if dry_run else 'Removed'} {removed}.")
        say(f"Your settings, your ways and the event log in {places.state} stay.")
    else:
        say(f"Nothing is installed {'in this project' if for_project else 'for this user'}.")


def print_switch(steps: list[str]) -> None:
    if steps:
        say("\nThe original agent-ways is here too. To switch:", bold=True)
    for place, step in enumerate(steps, 1):
        say(f"  {place}. {step}")
