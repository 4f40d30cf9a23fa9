"""`ways introspect`."""

import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import click

from ways_runtime.cli.output import json_option, number, print_json, print_table, say
from ways_runtime.hooks import processes
from ways_runtime.places import Places
from ways_runtime.problems import WaysError
from ways_runtime.project import current_project
from ways_runtime.store import connections, erasure, events
from ways_runtime.store.audit import Audit
from ways_runtime.store.events import by_turn, semantic_fires
from ways_runtime.text.safe import one_line
from ways_runtime.workspace import named_bundle, open_workspace

_TEXT_CHARS = 60
_ROWS_SHOWN = 25
_NOTHING_LOGGED = "Nothing is logged for this project yet; `ways status` says if the hooks work."

_session_option = click.option(
    "--session", metavar="ID", help="Default: the latest session in this project."
)


@click.group()
def introspect() -> None:
    """Read or erase what the hook did. Sends nothing anywhere."""


@introspect.command()
@_session_option
@click.option("--max-score", type=float, metavar="X", help="Only fires that scored X or less.")
@json_option
def fires(session: str | None, max_score: float | None, as_json: bool) -> None:
    """List a session's semantic fires, lowest score first."""
    session, logged = _session_events(session)
    found = semantic_fires(logged, max_score)
    if as_json:
        print_json({"session": session, "fires": found})
    elif found:
        say(f"Session {session}. Late interaction scores a share; the others, a probability.")
        print_table(
            ["score", "way", "channel", "surface", "won chunk"],
            (
                (
                    number(fire["score"]),
                    fire["way"],
                    fire["trigger_channel"],
                    *(one_line(fire[key] or "", _TEXT_CHARS) for key in ("surface", "won_chunk")),
                )
                for fire in found
            ),
        )
    elif logged:
        limit = "" if max_score is None else f" scoring {max_score:g} or less"
        say(f"Session {session} has no semantic fires{limit}; `ways introspect dump` shows all.")


@introspect.command()
@_session_option
@click.option("--table", "as_table", is_flag=True, help="Print a table, for people.")
@json_option
def dump(session: str | None, as_table: bool, as_json: bool) -> None:
    """Print every fire and its evidence, turn by turn, with what was held back."""
    session, logged = _session_events(session)
    turns = by_turn(logged)
    if as_json or not as_table:
        print_json({"session": session, "turns": turns})
    elif turns:
        rows = (
            (event.turn, event.kind, event.way, event.channel, one_line(_gist(event), _TEXT_CHARS))
            for event in logged
            if event.kind != "scan"
        )
        print_table(["turn", "event", "way", "channel", "detail"], rows)
    elif logged:
        say(f"Nothing fired or came close in session {session}.")


@introspect.command()
@click.option("--session", metavar="ID", help="The one to erase. `dump` gives the latest one's id.")
@click.option("--all", "everything", is_flag=True, help="Erase every session of every project.")
def forget(session: str | None, everything: bool) -> None:
    """Erase stored prompts and events, from free pages and the write-ahead log too."""
    if everything == (session is not None):
        raise click.UsageError("give either --session ID or --all")
    # A resident that stands in for a failing store holds the text in its memory.
    processes.stop_all()
    erased, corrupt_stores = erasure.forget(Places.of(os.environ), session)
    if corrupt_stores:
        say(f"Deleted {corrupt_stores} corrupt store(s) whole.")
    elif session and not erased:
        raise WaysError(f"no event is logged for session {session}; check its id")
    say(f"Erased {erased} event(s).")


@introspect.command()
@click.option("--session", metavar="ID", help="Default: every logged session in this project.")
@click.option(
    "--export",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Write the doubtful fires and near misses to a new file, as turns to label.",
)
@json_option
def audit(session: str | None, export: Path | None, as_json: bool) -> None:
    """Put each fire to the question that suits its channel."""
    places, project = Places.of(os.environ), current_project(os.environ)
    if session:
        _, logged = _session_events(session)
    else:
        with connections.inspected(places.store) as database:
            logged = events.events_of_project(database, project.identity)
        if not logged:
            say(_NOTHING_LOGGED, aside=as_json)
    scanner = open_workspace(places, project, named_bundle(os.environ)).scanner
    review = Audit(logged, [way.id for way in scanner.ways])
    if export:
        _export(review.doubtful_turns(), export)
    if as_json:
        print_json(review.as_json())
    elif logged:
        _print_audit(review.as_json())


def _session_events(session: str | None) -> tuple[str | None, list[events.LoggedEvent]]:
    with connections.inspected(Places.of(os.environ).store) as database:
        if session is None:
            session = events.latest_session(database, current_project(os.environ).identity)
        if session is None:
            logged = []
        else:
            logged = events.events_of_session(database, session)
    if not logged:
        unknown = f"Nothing is logged for session {session}; leave out --session for the latest."
        say(_NOTHING_LOGGED if session is None else unknown, aside=True)
    return session, logged


def _gist(event: events.LoggedEvent) -> str:
    keys = ("reason", "message", "p_yes", "condition", "matched", "won_chunk", "surface", "model")
    return next((f"{key}: {event.data[key]}" for key in keys if key in event.data), "")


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
        "`expect` list and any `forbid` or `require`, then move the file to data/probes/.",
        aside=True,
    )


_QUESTIONS = {
    "semantic": "Semantic fires: was the way relevant?",
    "patterns": "Keyword, Bash and file hits: is the pattern too broad?",
    "state": "State fires: did the condition hold, and did the macro speak?",
    "check_pulls": "Check-pulls: was the parent way right?",
    "postchecks": "Postchecks: after which tool did they ask?",
    "costliest": "The ways that cost the most context",
}


def _print_audit(review: Mapping[str, Any]) -> None:
    for section, question in _QUESTIONS.items():
        rows = review[section]
        if rows:
            say(question, bold=True)
            header = [key.replace("_", " ") for key in rows[0]]
            print_table(header, (list(_cells(row)) for row in rows[:_ROWS_SHOWN]))
            if len(rows) > _ROWS_SHOWN:
                say(f"{len(rows) - _ROWS_SHOWN} more; --json lists them all.")
            say()
    say(f"Never fired ({len(review['never_fired'])})", bold=True)
    say(", ".join(review["never_fired"]) or "Every way has fired.")


def _cells(row: Mapping[str, Any]) -> Iterator[object]:
    for value in row.values():
        if isinstance(value, bool):
            yield "yes" if value else "no"
        elif isinstance(value, float):
            yield number(value)
        elif isinstance(value, list):
            yield " | ".join(one_line(text, _TEXT_CHARS // 2) for text in value)
        else:
            yield one_line(value, _TEXT_CHARS) if isinstance(value, str) else value
