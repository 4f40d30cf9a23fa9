"""`ways install`, and `ways uninstall`, which undoes it."""

import os
from pathlib import Path

import click

from ways_runtime.cli.output import say
from ways_runtime.hooks import residents
from ways_runtime.install import bundles
from ways_runtime.install.claude_settings import ClaudeSettings, settings_path
from ways_runtime.install.command import hook_command
from ways_runtime.install.original import steps_to_switch
from ways_runtime.places import Places, current_project

_project_option = click.option(
    "--project", "for_project", is_flag=True, help="For the current project alone."
)
_dry_run_option = click.option("--dry-run", is_flag=True, help="Say what would change, and stop.")


@click.command()
@click.argument("source", metavar="BUNDLE", type=click.Path(path_type=Path))
@_project_option
@_dry_run_option
def install(source: Path, for_project: bool, dry_run: bool) -> None:
    """Copy in BUNDLE, which may be archived, and register the hooks with Claude Code."""
    places, project = Places.of(os.environ), current_project(os.environ)
    scope = project if for_project else None
    settings_file, link = settings_path(places, scope), places.installed_bundle(scope)
    ClaudeSettings.read(settings_file)  # One that cannot be parsed stops us before any change.
    command = hook_command(os.environ)
    with bundles.checked_bundle(source) as bundle:
        ways = bundle.manifest.counts.get("ways", 0)
        say(f"Bundle {bundle.manifest.id}: {ways} ways, and every hash matches.")
        scripts = bundles.scripts_in(bundle)
        say(
            "It brings these scripts, which will run as you:"
            if scripts
            else "It brings no scripts."
        )
        for script in scripts:
            say(f"  {script}")
        if dry_run:
            say(f"Would put it at {link}, and this hook in {settings_file}:\n  {command}")
        else:
            bundles.put_in_place(bundle, places, link)
            claude = ClaudeSettings.read(settings_file)
            claude.write(claude.with_hooks(command))
            say(f"Installed it at {link}, with hooks in {settings_file}.")
            say("Guidance starts with Claude Code's next session; `ways status` says how it goes.")
    print_switch(steps_to_switch(places, project, os.environ))


@click.command()
@_project_option
@_dry_run_option
def uninstall(for_project: bool, dry_run: bool) -> None:
    """Remove the hooks and the bundle that `ways install` added, and end the resident."""
    places, project = Places.of(os.environ), current_project(os.environ)
    scope = project if for_project else None
    claude, link = ClaudeSettings.read(settings_path(places, scope)), places.installed_bundle(scope)
    found = {f"the hooks from {claude.path}": claude.own_commands(), f"{link}": link.is_symlink()}
    removed = " and ".join(what for what, is_there in found.items() if is_there)
    if not dry_run:
        claude.write(claude.without_hooks())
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
