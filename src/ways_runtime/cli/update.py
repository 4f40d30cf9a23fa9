"""`ways update`."""

import os
from pathlib import Path

import click

from ways_runtime.bundle.bundle import Bundle
from ways_runtime.cli.install import models_option, project_option
from ways_runtime.cli.output import confirm, say
from ways_runtime.install import bundles, sources
from ways_runtime.install.installer import Installer, is_whole
from ways_runtime.places import Places
from ways_runtime.project import current_project
from ways_runtime.review.changes import changed_ways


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
        if new.manifest.id == old.manifest.id and is_whole(link):
            say(f"Bundle {old.manifest.id} is still the latest.")
            return
        say(f"Bundle {new.manifest.id} follows {old.manifest.id}.")
        for what, ways in changed_ways(old.tree.ways, new.tree.ways).items():
            if ways:
                say(f"Ways {what}: {', '.join(ways)}")
        _accept_scripts(old, new, yes)
        installer = Installer(places, project, link, say, models)
        installer.install(new, source, installer.choices(new, None, is_starter=source is None))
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
