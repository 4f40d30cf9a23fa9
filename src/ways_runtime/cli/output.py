"""Printing, and turning failures into messages. No text is read as markup or as an escape."""

import io
import json
import sys
from collections.abc import Iterable, Sequence
from typing import Any

import click
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ways_runtime.problems import WaysError
from ways_runtime.text.safe import one_line, printable

_WIDTH_OFF_A_TERMINAL = 200

yes_option = click.option("--yes", is_flag=True, help="Go on without being asked.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")


def say(text: str = "", *, bold: bool = False, aside: bool = False) -> None:
    """An aside goes to standard error, which keeps standard output fit for a pipe."""
    click.secho(printable(text), bold=bold or None, err=aside)


def confirm(question: str) -> None:
    """Raise unless the answer is yes."""
    try:
        click.confirm(question, abort=True)
    except click.Abort:
        raise WaysError("\nnothing was changed; pass --yes to go on without being asked") from None


def print_json(content: object, *, one_line: bool = False) -> None:
    click.echo(json.dumps(content, indent=None if one_line else 2))


def number(value: float | None, digits: int = 2) -> str:
    if value is None:
        return ""
    return f"{value:.{digits}f}"


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A column with nothing in it is left out."""
    cells = [["" if cell is None else one_line(str(cell)) for cell in row] for row in rows]
    used = [column for column in range(len(header)) if any(row[column] for row in cells)]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column in used:
        table.add_column(Text(one_line(header[column])), overflow="fold")
    for row in cells:
        table.add_row(*(Text(row[column]) for column in used))
    console = Console()
    if not console.is_terminal:
        console.width = _WIDTH_OFF_A_TERMINAL
    with console.capture() as captured:
        console.print(table)
    click.echo("\n".join(line.rstrip() for line in captured.get().splitlines()))


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            return super().invoke(ctx)
        except WaysError as error:
            message = str(error)
        except BrokenPipeError:
            raise  # Click exits quietly when the reader, such as `head`, has had enough.
        except OSError as error:
            message = f"{error}; check the path, its permissions and the free space"
        click.echo(printable(message), err=True)
        raise SystemExit(1)
