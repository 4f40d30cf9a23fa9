"""`ways install`, `update`, `uninstall` and `stop`."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import click

from ways_runtime import registry
from ways_runtime.bundle.bundle import Bundle
from ways_runtime.bundle.manifest import Manifest
from ways_runtime.bundle.starter import is_starter, starter_id
from ways_runtime.cli.output import confirm, say
from ways_runtime.evaluation.changes import changed_ways
from ways_runtime.hooks import processes
from ways_runtime.hosts import own_command
from ways_runtime.hosts.command import hook_command, renew_hooks
from ways_runtime.hosts.host import Site, host_named
from ways_runtime.install import bundles, hosts, sources
from ways_runtime.install.installer import Installer, installed_again, is_intact
from ways_runtime.install.status import embedding_progress, how_to_read, unread_files
from ways_runtime.places import Places
from ways_runtime.problems import BundleError
from ways_runtime.project import current_project
from ways_runtime.store.connections import check_sqlite
from ways_runtime.workspace import Workspace, installed_bundle, open_workspace

_STARTER = "starter"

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
@click.argument("source", metavar="[BUNDLE|URL|starter]", required=False)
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
    """Register the hooks with your coding agent, and install BUNDLE.

    With no BUNDLE, the installed one is kept. If there is none, the starter is installed.
    """
    if names and no_hooks:
        raise click.UsageError("--host asks for hooks, and --no-hooks for none; give only one")
    places, project = Places.of(os.environ), current_project(os.environ)
    site = Site(places, os.environ, project.identity if for_project else None)
    if not no_hooks:
        names = list(dict.fromkeys(names)) or [registry.DEFAULT_HOST]
    # If any of them cannot be read, nothing is changed.
    files = {name: host_named(name).hooks(site).file for name in names}
    check_sqlite(places.store)
    if not dry_run:
        for sentence in renew_hooks(places, project, os.environ):
            say(sentence)

    installer = Installer(
        places, project, places.installed_bundle(site.project), say, models, names
    )
    in_force = installed_bundle(places, project) if for_project else installer.link
    if source or not os.path.lexists(in_force) or _is_outdated_starter(in_force):
        source = None if source == _STARTER else source
        with sources.fetched(source) as bundle:
            _install(installer, bundle, source, language, dry_run)
    elif language or not is_intact(in_force):
        with installed_again(in_force) as bundle:
            _install(installer, bundle, in_force, language, dry_run)
    else:
        say(f"Keeping bundle {Manifest.read(in_force).id}.")
        if not dry_run:
            installer.try_out(in_force)

    for name, file in files.items():
        if dry_run:
            say(f"Would put this hook in {file}:\n  {hook_command(os.environ, name)}")
        else:
            _register(name, site)
    if not dry_run:
        processes.stop_all()
        _describe_own_guidance(open_workspace(places, project))
    for name in hosts.without_hooks(site):
        if name not in names:
            say(f"{host_named(name).title} is here too; `ways install --host {name}` serves it.")
    print_switch(host_named().advice(Site(places, os.environ, project.identity)))


def _is_outdated_starter(link: Path) -> bool:
    return is_starter(link) and not (is_intact(link) and Manifest.read(link).id == starter_id())


def _install(
    installer: Installer,
    bundle: Bundle,
    source: str | Path | None,
    language: str | None,
    dry_run: bool,
) -> None:
    _describe(bundle, installer.link)
    choices = installer.choices(bundle, language)
    for note in choices.notes:
        say(note)
    if dry_run:
        say(f"Would put it at {installer.link}.")
        return
    installer.install(bundle, source, choices)
    say(f"Installed it at {installer.link}.")
    if bundles.can_roll_back(installer.link):
        say("`ways update --rollback` goes back to the bundle before it.")


def _register(name: str, site: Site) -> None:
    host = host_named(name)
    host.install(site, hook_command(os.environ, name))
    hooks = host.hooks(site)
    say(f"Put the hooks in {hooks.file}.")
    if command := own_command.install(host, site):
        say(f"Put the /ways command in {command}.")
    for problem in hooks.problems:
        say(f"One more step: {problem}.", bold=True)
    if not hooks.problems:
        say(f"Guidance starts with {host.title}'s next session; `ways status` says how it goes.")


def _describe_own_guidance(workspace: Workspace) -> None:
    if any(tree.ways for tree in workspace.library.trees if tree.root.name != "core"):
        waiting, progress = embedding_progress(workspace)
        if waiting:
            say(f"{progress}.")
    documents = workspace.library.documents
    if documents.sections:
        say(f"Found {len(documents.files)} document(s) in this project; `ways list` shows them.")
    unread = unread_files(workspace)
    if unread:
        file = workspace.settings.sources.get("read", workspace.places.config_file)
        say(how_to_read(unread, workspace.settings.read, file))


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


@click.command()
@_host_option
@project_option
@_dry_run_option
def uninstall(names: Sequence[str], for_project: bool, dry_run: bool) -> None:
    """Remove the hooks of every agent, or of --host. The bundle goes with the last of them."""
    places, project = Places.of(os.environ), current_project(os.environ)
    site = Site(places, os.environ, project.identity if for_project else None)
    link = places.installed_bundle(site.project)
    # If any of their files cannot be read, this fails before anything is removed.
    leaving = {name: host_named(name).hooks(site) for name in names or registry.HOSTS}
    removed = [f"the hooks from {hooks.file}" for hooks in leaving.values() if hooks.command]
    is_last = set(hosts.may_have_hooks(site)) <= leaving.keys()
    if is_last and link.is_symlink():
        removed.append(f"the bundle at {link}")
    if not dry_run:
        for name in leaving:
            own_command.uninstall(host_named(name), site)
            host_named(name).uninstall(site)
        processes.stop_all()
        if is_last:
            bundles.remove(places, link)
    if removed:
        say(f"{'Would remove' if dry_run else 'Removed'} {', and '.join(removed)}.")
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


@click.command()
@click.option("--rollback", is_flag=True, help="Go back to the bundle before this one.")
@click.option("--yes", is_flag=True, help="Accept new and changed scripts without being asked.")
@models_option
@project_option
def update(rollback: bool, yes: bool, models: Path | None, for_project: bool) -> None:
    """Install again from where the bundle came, and keep the present one to go back to."""
    places, project = Places.of(os.environ), current_project(os.environ)
    link = places.installed_bundle(project.identity if for_project else None)
    if rollback:
        bundles.roll_back(places, link)
        say(f"Went back to bundle {Bundle(link).manifest.id}.")
        return
    source, old = sources.remembered(link), Bundle(link)
    with sources.fetched(source) as new:
        if new.manifest.id == old.manifest.id and is_intact(link):
            say(f"Bundle {old.manifest.id} is still the latest.")
            return
        say(f"Bundle {new.manifest.id} follows {old.manifest.id}.")
        for what, ways in changed_ways(old.tree.ways, new.tree.ways).items():
            if ways:
                say(f"Ways {what}: {', '.join(ways)}")
        _accept_scripts(old, new, yes)
        installer = Installer(places, project, link, say, models)
        installer.install(new, source, installer.choices(new))
    say("Updated. `ways update --rollback` goes back.")


def _accept_scripts(old: Bundle, new: Bundle, yes: bool) -> None:
    accepted = {name: old.manifest.files[name] for name in bundles.scripts_in(old)}
    scripts = [
        name for name in bundles.scripts_in(new) if accepted.get(name) != new.manifest.files[name]
    ]
    if not scripts:
        return
    say("These scripts will run as you:", bold=True)
    for name in scripts:
        say(f"  {'changed' if name in accepted else 'new'}: {new.folder / name}")
    if not yes:
        confirm("Accept them?")


@click.command()
def stop() -> None:
    """End the resident process. The next hook call starts another."""
    pids = ", ".join(map(str, processes.stop_all()))
    say(f"Stopped the resident (pid {pids})." if pids else "No resident is running.")
