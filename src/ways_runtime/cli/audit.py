"""`ways introspect audit`."""

import json
import os
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from statistics import median
from typing import Any

import click

from ways_runtime.cli.output import json_option, number, print_json, print_table, say
from ways_runtime.evaluation.teaching import without_examples
from ways_runtime.places import Places
from ways_runtime.project import current_project
from ways_runtime.store import connections, events
from ways_runtime.store.audit import Audit
from ways_runtime.store.worth import Worth
from ways_runtime.text.safe import one_line, plain, table
from ways_runtime.workspace import NO_DOCUMENTS, named_bundle, open_workspace

NOTHING_LOGGED = "Nothing is logged for this project yet; `ways status` says if the hooks work."
_TEXT_CHARS = 60
_ROWS_SHOWN = 10
_SECONDS_IN = {"m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_TABLES = {
    "conversations": "What each conversation was given",
    "guidance": "Each way and section, costliest first",
    "read_unoffered": "What the agent went and read, although it had not been offered",
    "semantic": "Semantic fires: was the way relevant?",
    "patterns": "Keyword, Bash and file hits: is the pattern too broad?",
    "state": "State fires: did the condition hold, and did the macro speak?",
    "check_pulls": "Check-pulls: was the parent way right?",
    "postchecks": "Postchecks: after which tool did they ask?",
}
# Markdown is made to be pasted where others read it, so it has no table that quotes a prompt.
_SHAREABLE = ("conversations", "guidance", "read_unoffered")


def _start_of(_context: click.Context, _parameter: click.Parameter, since: str | None) -> float:
    if since is None:
        return 0
    if span := re.fullmatch(r"(\d{1,6}) ?([mhdw])", since.strip().lower()):
        return time.time() - int(span[1]) * _SECONDS_IN[span[2]]
    try:
        return datetime.fromisoformat(since).timestamp()
    except ValueError:
        raise click.BadParameter("write a span such as 12h, 7d or 2w, or a date") from None


@click.command()
@click.option("--session", metavar="ID", help="Default: every logged session in this project.")
@click.option("--since", metavar="7d", callback=_start_of, help="Only this far back.")
@click.option(
    "--export",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Write the unconfirmed fires and near misses to a new file, as turns to label.",
)
@click.option("--markdown", is_flag=True, help="Print Markdown that holds none of your prompts.")
@json_option
def audit(
    session: str | None, since: float, export: Path | None, markdown: bool, as_json: bool
) -> None:
    """Say what the guidance cost and did, and what to mend first."""
    places, project = Places.of(os.environ), current_project(os.environ)
    with connections.inspected(places.store) as database:
        if session:
            logged = [e for e in events.events_of_session(database, session) if e.at >= since]
        else:
            logged = events.events_of_project(database, project.identity, since)
    if not logged:
        unknown = "Nothing is logged for that session or time; leave out --session and --since."
        say(unknown if session or since else NOTHING_LOGGED, aside=as_json)
    workspace = open_workspace(places, project, named_bundle(os.environ), overrides=NO_DOCUMENTS)
    review = Audit(logged, [way.id for way in workspace.scanner.ways])
    worth = Worth(
        logged, workspace.settings.switched_on, {w.id for w in without_examples(workspace)}
    )
    if export:
        _export(review.doubtful_turns(), export)
    found = {**worth.as_json(), **review.as_json()}
    if as_json:
        print_json(found)
    elif logged:
        (_print_markdown if markdown else _print)(found)


def _print(found: Mapping[str, Any]) -> None:
    say(f"{_headline(found)}\n", bold=True)
    for name, heading in _TABLES.items():
        if found[name]:
            say(heading, bold=True)
            print_table(*_table(found[name]))
            say(_how_many_more(found[name]))
    say(f"Never fired ({len(found['never_fired'])})", bold=True)
    say(", ".join(found["never_fired"]) or "No way that is on.")
    say("\nNext steps", bold=True)
    for place, step in enumerate(found["next_steps"], 1):
        say(f"{place}. {step['command']}  # {step['why']}")


def _print_markdown(found: Mapping[str, Any]) -> None:
    blocks = ["## What the guidance cost and did", _headline(found)]
    for name in filter(found.get, _SHAREABLE):
        blocks += [f"### {_TABLES[name]}", table(*_table(found[name])), _how_many_more(found[name])]
    blocks += ["### Never fired", plain(", ".join(found["never_fired"])) or "No way that is on."]
    steps = ((step["why"], step["command"]) for step in found["next_steps"])
    blocks += ["### Next steps", table(["why", "command"], steps)]
    click.echo("\n\n".join(block.strip() for block in blocks if block))


def _headline(found: Mapping[str, Any]) -> str:
    sizes = [conversation["characters"] for conversation in found["conversations"]]
    counts = ("pointers", "opened", "mutes", "corrections")
    pointers, opened, mutes, corrections = (sum(r[n] for r in found["guidance"]) for n in counts)
    return (
        f"{len(sizes)} conversation(s) were given {sum(sizes):,} characters, with a median of "
        f"{median(sizes):,.0f}. There were {pointers} pointer(s), {opened} opening(s) of what was "
        f"pointed at, {mutes} mute(s) and {corrections} correction(s)."
    )


def _table(rows: Sequence[Mapping[str, Any]]) -> tuple[list[str], list[list[object]]]:
    header = [key.replace("_", " ") for key in rows[0]]
    return header, [list(_cells(row)) for row in rows[:_ROWS_SHOWN]]


def _how_many_more(rows: Sequence[object]) -> str:
    more = len(rows) - _ROWS_SHOWN
    return f"{more} more; --json lists them all.\n" if more > 0 else ""


def _cells(row: Mapping[str, Any]) -> Iterator[object]:
    for key, value in row.items():
        if key == "way":
            yield value
        elif isinstance(value, bool):
            yield "yes" if value else "no"
        elif isinstance(value, float):
            yield number(value)
        elif isinstance(value, list):
            yield " | ".join(one_line(text, _TEXT_CHARS // 2) for text in value)
        else:
            yield one_line(value, _TEXT_CHARS) if isinstance(value, str) else value


def _export(turns: list[dict[str, Any]], path: Path) -> None:
    if path.exists():
        raise click.UsageError(f"{path} exists, and may hold labels; name a new file")
    if not turns:
        say("Nothing was doubtful, so there is nothing to export.", aside=True)
        return
    path.touch(mode=0o600)
    lines = (json.dumps(turn, ensure_ascii=False) + "\n" for turn in turns)
    path.write_text("".join(lines), encoding="utf-8")
    say(
        f"Wrote {len(turns)} turn(s) to {path}. They hold your prompts: read them, give each an "
        "`expect` list and any `forbid` or `require`, then move the file to .claude/ways/, or in "
        "a library's repository to data/probes/.",
        aside=True,
    )
