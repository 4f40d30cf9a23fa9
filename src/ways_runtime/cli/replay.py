"""`ways replay`."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from ways_runtime.cli import opening
from ways_runtime.cli.output import json_option, print_json, print_table, say
from ways_runtime.evaluation import replay as replaying
from ways_runtime.text.safe import one_line

_TEXT_CHARS = 60


@click.command()
@click.argument(
    "transcripts",
    metavar="TRANSCRIPT...",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
)
@opening.ways_option
@opening.rule_option
@opening.language_option
@json_option
def replay(
    transcripts: Sequence[Path],
    ways: Path | None,
    rule: str | None,
    language: str | None,
    as_json: bool,
) -> None:
    """Show what would have been injected into saved conversations. Runs no script or judge."""
    workspace = opening.open_and_announce(ways, {"fire_rule": rule, "language": language})

    moments = {path: replaying.replay(path, workspace) for path in transcripts}
    totals = replaying.totals([moment for in_file in moments.values() for moment in in_file])
    if as_json:
        injections = [
            {"transcript": str(path), **asdict(moment), "characters": moment.characters}
            for path, in_file in moments.items()
            for moment in in_file
            if moment.shown
        ]
        print_json({"fire_rule": workspace.scanner.rule_name, "injections": injections, **totals})
        return
    for path, in_file in moments.items():
        _print_conversation(path, [moment for moment in in_file if moment.shown])
    _print_totals(totals)


def _print_conversation(path: Path, moments: Sequence[replaying.Moment]) -> None:
    say(str(path), bold=True)
    if not moments:
        say("Nothing would have been injected.")
        return
    rows = (
        (
            m.line,
            m.kind,
            one_line(m.text, _TEXT_CHARS),
            ", ".join(map(_name, m.shown)),
            m.characters,
        )
        for m in moments
    )
    print_table(["line", "event", "text", "injected", "characters"], rows)


def _name(shown: Mapping[str, Any]) -> str:
    if shown["channel"] == "check":
        return f"{shown['way']} (check)"
    return f"{shown['way']} (pointer)" if shown["pointer"] else str(shown["way"])


def _print_totals(totals: Mapping[str, Any]) -> None:
    say(f"\n{totals['characters']:,} characters in all, without what macros would add", bold=True)
    by_kind = ((kind, *counts.values()) for kind, counts in totals["by_kind"].items())
    print_table(["event", "count", "with guidance", "characters"], by_kind)
    if totals["by_way"]:
        say()
        by_way = ((way, *counts.values()) for way, counts in totals["by_way"].items())
        print_table(["way", "times", "characters"], by_way)
