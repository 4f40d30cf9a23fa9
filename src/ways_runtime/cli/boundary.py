"""The one place where a failure becomes a message."""

import io
import sys
from typing import Any

import click

from ways_runtime.problems import WaysError
from ways_runtime.text.safe import printable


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
