"""The `ways-pipeline` command."""

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import click

from ways_runtime.cli.output import Commands, say
from ways_runtime.problems import WaysError

_PER_LANE = ("encoder", "tune_encoder", "embed", "calibrate")
_ONCE = (
    *("code", "parse", "assemble", "fit_rule", "fit_sections"),
    *("evaluate", "report", "gate", "ship"),
)


@click.group(cls=Commands)
def main() -> None:
    """Build a calibrated bundle from a library of ways."""
    if not find_spec("dvc"):
        raise WaysError("the pipeline is not installed; install ways-runtime with `[pipeline]`")


@main.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--ways",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A library to copy in, in place of the starter.",
)
@click.option(
    "--probes",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Calibration probes to copy in.",
)
@click.option(
    "--from",
    "source",
    metavar="URL_OR_WHEEL",
    help="Where CI installs ways-runtime from. Default: where this copy came from.",
)
@click.option("--empty", is_flag=True, help="Start with no ways, in place of the starter.")
def init(
    folder: Path, ways: Path | None, probes: Path | None, source: str | None, empty: bool
) -> None:
    """Make DIR a git and DVC repository, ready for `dvc repro`."""
    from ways_pipeline.scaffold import create_repository

    if empty and ways:
        raise click.UsageError("give --ways or --empty, not both")
    for note in create_repository(folder, ways, probes, source, empty=empty):
        click.echo(note)


@main.command()
def upgrade() -> None:
    """Bring this repository's dvc.yaml, params.yaml and workflow up to this release."""
    from ways_pipeline.upgrade import upgrade_repository

    for note in upgrade_repository():
        say(note)


@main.command()
@click.argument("revision", metavar="[REF]", default="HEAD")
def compare(revision: str) -> None:
    """After `dvc repro`, print in Markdown what has changed in the reports since git's REF."""
    from ways_pipeline.report.changes import changes_since

    click.echo("\n\n".join(changes_since(revision)))


@main.command()
@click.argument("name", type=click.Choice([*_ONCE, *_PER_LANE]))
@click.argument("lane", required=False)
def stage(name: str, lane: str | None) -> None:
    """Run one stage. `dvc repro` calls this."""
    from ways_pipeline.params import read_params

    params = read_params()
    if lane not in (params.lanes if name in _PER_LANE else [None]):
        raise click.UsageError(f"{', '.join(_PER_LANE)} take a lane of params.yaml; others none")
    import_module(f"ways_pipeline.stages.{name}").run(params, *filter(None, [lane]))
