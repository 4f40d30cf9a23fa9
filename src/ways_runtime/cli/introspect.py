"""`ways introspect`."""

import os

import click

from ways_runtime.cli.audit import NOTHING_LOGGED, audit
from ways_runtime.cli.output import json_option, number, print_json, print_table, say
from ways_runtime.hooks import processes
from ways_runtime.places import Places
from ways_runtime.problems import WaysError
from ways_runtime.project import current_project
from ways_runtime.store import connections, erasure, events
from ways_runtime.store.events import by_turn, semantic_fires
from ways_runtime.text.safe import one_line

_TEXT_CHARS = 60


_session_option = click.option(
    "--session", metavar="ID", help="Default: the latest session in this project."
)


@click.group(commands=[audit])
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
        say(f"Session {session}. A score is a probability, but under late interaction a share.")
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
        say(NOTHING_LOGGED if session is None else unknown, aside=True)
    return session, logged


def _gist(event: events.LoggedEvent) -> str:
    keys = ("reason", "message", "p_yes", "condition", "matched", "surface", "prompt", "model")
    return next((f"{key}: {event.data[key]}" for key in keys if key in event.data), "")
