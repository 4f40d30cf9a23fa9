"""`ways install`, and `ways uninstall`, which undoes it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import click

from ways_runtime import registry
from ways_runtime.bundle.bundle import Bundle
from ways_runtime.bundle.manifest import BundleError, Manifest
from ways_runtime.cli.output import say
from ways_runtime.hooks import residents
from ways_runtime.hosts.host import Site, host_named
from ways_runtime.install import bundles, hosts, sources
from ways_runtime.install.choices import Choices
from ways_runtime.install.command import hook_command
from ways_runtime.install.completion import complete
from ways_runtime.install.other_formats import how_to_read, unread_files
from ways_runtime.install.proof import prove
from ways_runtime.install.status import embedding_progress
from ways_runtime.places import Places, current_project
from ways_runtime.problems import WaysError
from ways_runtime.scan.workspace import Workspace, open_workspace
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
_host_option = click.option(
    "--host",
    "names",
    multiple=True,
    type=click.Choice(list(registry.HOSTS)),
    help="The coding agent. Repeat it for several.",
)


@click.command()
@click.argument("source", metavar="[BUNDLE|URL]", required=False)
@_host_option
@click.option("--no-hooks", is_flag=True, help="Only the bundle, for use with the plugin.")
@click.option("--language", metavar="CODE", help="The language of your prompts, if not English.")
@models_option
@project_option
@_dry_run_option
def install(
    source: str | None,
    names: Sequence[str],
    no_hooks: bool,
    language: str | None,
    models: Path | None,
    for_project: bool,
    dry_run: bool,
) -> None:
    """Install the starter library, or BUNDLE, and register the hooks with your coding agent."""
    if names and no_hooks:
        raise click.UsageError("--host asks for hooks, and --no-hooks for none; give only one")
    places, project = Places.of(os.environ), current_project(os.environ)
    site = Site(places, os.environ, project if for_project else None)
    link = places.installed_bundle(site.project)
    # Adding an agent must not swap a team's bundle for the starter.
    keeps_bundle = (names or no_hooks) and not (source or language) and _is_whole(link)
    if not no_hooks:
        names = list(dict.fromkeys(names)) or [registry.DEFAULT_HOST]
    # If any of them cannot be read, nothing is changed.
    files = {name: host_named(name).hooks(site).file for name in names}
    check_sqlite(places.store)
    if keeps_bundle:
        say(f"Keeping bundle {Manifest.read(link).id}.")
        if not dry_run:
            with _nothing_lost():
                _try_out(link.resolve(), names)
    else:
        with sources.fetched(source) as bundle:
            _describe(bundle, link)
            choices = Choices.of(bundle, places, project, link, language, is_starter=source is None)
            for note in choices.notes:
                say(note)
            if not dry_run:
                with bundles.replacing(places, link) as home:
                    put_in_place(bundle, source, home, choices, models, names)
        say(f"{'Would put' if dry_run else 'Installed'} it at {link}.")
    for name, file in files.items():
        if dry_run:
            say(f"Would put this hook in {file}:\n  {hook_command(os.environ, name)}")
        else:
            _register(name, site)
    if not dry_run:
        residents.stop_all()
        _describe_own_guidance(open_workspace(places, project))
    for name in hosts.without_hooks(site):
        if name not in names:
            say(f"{host_named(name).title} is here too; `ways install --host {name}` serves it.")
    print_switch(host_named().advice(Site(places, os.environ, project)))


def put_in_place(
    bundle: Bundle,
    source: str | None,
    home: Path,
    choices: Choices,
    models: Path | None,
    names: Sequence[str] = (),
) -> None:
    with _nothing_lost():
        complete(bundle, home, choices, models, say)
        _try_out(home, names)
    sources.remember(source, home)


def _try_out(bundle: Path, names: Sequence[str]) -> None:
    for name in names or [registry.DEFAULT_HOST]:
        fired = prove(bundle, host_named(name), hook_command(os.environ, name), os.environ)
    if fired:
        say(f"In a trial, the hook fired {fired} by meaning.")


def _register(name: str, site: Site) -> None:
    host = host_named(name)
    host.install(site, hook_command(os.environ, name))
    hooks = host.hooks(site)
    say(f"Put the hooks in {hooks.file}.")
    for problem in hooks.problems:
        say(f"One more step: {problem}.", bold=True)
    if not hooks.problems:
        say(f"Guidance starts with {host.title}'s next session; `ways status` says how it goes.")


def _describe_own_guidance(workspace: Workspace) -> None:
    if any(tree.ways for tree in workspace.library.trees if tree.root.name != "core"):
        waiting, progress = embedding_progress(workspace)
        if waiting:
            say(f"{progress}.")
    unread = unread_files(workspace)
    if unread:
        say(how_to_read(unread, workspace.settings.read, workspace.places.config_file))


def _is_whole(link: Path) -> bool:
    try:
        Bundle(link).verify()
    except BundleError:
        return False
    return True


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
@_host_option
@project_option
@_dry_run_option
def uninstall(names: Sequence[str], for_project: bool, dry_run: bool) -> None:
    """Remove the hooks of every agent, or of --host. The bundle goes with the last of them."""
    places, project = Places.of(os.environ), current_project(os.environ)
    site = Site(places, os.environ, project if for_project else None)
    link = places.installed_bundle(site.project)
    served = dict(hosts.with_hooks(site))
    leaving = {
        name: host_named(name).hooks(site) for name in names or [registry.DEFAULT_HOST, *served]
    }
    removed = [f"the hooks from {hooks.file}" for hooks in leaving.values() if hooks.command]
    is_last = served.keys() <= leaving.keys()
    if is_last and link.is_symlink():
        removed.append(str(link))
    if not dry_run:
        for name in leaving:
            host_named(name).uninstall(site)
        residents.stop_all()
        if is_last:
            bundles.remove(places, link)
    if removed:
        say(f"{'Would remove' if dry_run else 'Removed'} {' and '.join(removed)}.")
        say(f"Your settings, your ways and the event log in {places.state} stay.")
    else:
        say(f"Nothing is installed {'in this project' if for_project else 'for this user'}.")
    for name, hooks in leaving.items():
        if hooks.by_plugin:
            say(f"The plugin is still enabled; remove it in {host_named(name).title}.")


def print_switch(steps: list[str]) -> None:
    if steps:
        say("\nThe original agent-ways is here too. To switch:", bold=True)
    for place, step in enumerate(steps, 1):
        say(f"  {place}. {step}")
