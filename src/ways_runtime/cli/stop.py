"""`ways stop`."""

import click

from ways_runtime.cli.output import say
from ways_runtime.hooks import residents


@click.command()
def stop() -> None:
    """End the resident process. The next hook call starts another."""
    pids = ", ".join(map(str, residents.stop_all()))
    say(f"Stopped the resident (pid {pids})." if pids else "No resident is running.")
