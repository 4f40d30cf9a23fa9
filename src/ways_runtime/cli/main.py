"""The `ways` command."""

import os
from functools import partial

import click

from ways_runtime.cli import (
    check,
    diff,
    evaluate,
    install,
    introspect,
    lint,
    match,
    new,
    replay,
    status,
    teach,
    tune,
)
from ways_runtime.cli.output import Commands, say
from ways_runtime.hosts.command import renew_hooks
from ways_runtime.install.installer import follow_starter
from ways_runtime.places import Places
from ways_runtime.project import current_project


@click.group(
    cls=Commands,
    commands=[
        match.match,
        teach.teach,
        replay.replay,
        new.new,
        lint.lint,
        check.check,
        diff.diff,
        evaluate.evaluate,
        install.install,
        install.update,
        install.uninstall,
        status.status,
        install.stop,
        introspect.introspect,
        tune.tune,
    ],
)
@click.version_option(package_name="ways-runtime")
@click.pass_context
def main(context: click.Context) -> None:
    """Show a coding agent the guidance that applies, and see why it was shown."""
    # Finish an upgrade, unless the command is itself about what is installed.
    if context.invoked_subcommand not in ("install", "uninstall"):
        for sentence in renew_hooks(Places.of(os.environ), current_project(os.environ), os.environ):
            say(sentence, aside=True)
        if context.invoked_subcommand != "update":
            follow_starter(os.environ, partial(say, aside=True))
