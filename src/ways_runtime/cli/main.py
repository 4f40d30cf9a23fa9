"""The `ways` command."""

import os
from functools import partial
from pkgutil import resolve_name

import click

from ways_runtime.bundle.starter import has_fallen_behind
from ways_runtime.cli.output import Commands, say
from ways_runtime.hosts.command import renew_hooks
from ways_runtime.places import Places
from ways_runtime.project import current_project
from ways_runtime.workspace import installed_bundle

# By module and function. Only the one that is run is imported, which halves the time to start.
_COMMANDS = {
    "list": "guidance:list_guidance",
    **{name: f"guidance:{name}" for name in ("show", "mute", "unmute")},
    **{name: f"install:{name}" for name in ("install", "update", "uninstall", "stop")},
    **{name: f"{name}:{name}" for name in ("match", "teach", "replay", "new", "lint", "check")},
    **{name: f"{name}:{name}" for name in ("diff", "evaluate", "status", "introspect", "tune")},
}


class _CommandsOnDemand(Commands):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = resolve_name(f"{__package__}.{_COMMANDS[cmd_name]}")
        return command


@click.group(cls=_CommandsOnDemand)
@click.version_option(package_name="ways-runtime")
@click.pass_context
def main(context: click.Context) -> None:
    """Show a coding agent the guidance that applies, and see why it was shown."""
    # Finish an upgrade, unless the command is itself about what is installed.
    if context.invoked_subcommand in ("install", "uninstall"):
        return
    places, project = Places.of(os.environ), current_project(os.environ)
    for sentence in renew_hooks(places, project, os.environ):
        say(sentence, aside=True)
    if context.invoked_subcommand != "update" and has_fallen_behind(
        installed_bundle(places, project)
    ):
        from ways_runtime.install.installer import follow_starter

        follow_starter(os.environ, partial(say, aside=True))
