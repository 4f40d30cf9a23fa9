"""The `ways` command."""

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
    stop,
    teach,
    tune,
    update,
)
from ways_runtime.cli.boundary import Commands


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
        update.update,
        install.uninstall,
        status.status,
        stop.stop,
        introspect.introspect,
        tune.tune,
    ],
)
@click.version_option(package_name="ways-runtime")
def main() -> None:
    """Show a coding agent the guidance that applies, and see why it was shown."""
