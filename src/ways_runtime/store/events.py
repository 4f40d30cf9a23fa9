"""Reading the event log back, and arranging a session's events for a person."""

import json
import sqlite3
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ways_runtime.places import Places
from ways_runtime.problems import WaysError
from ways_runtime.project import Project
from ways_runtime.store import connections
from ways_runtime.text.safe import well_formed

FIRES = ("way_fired", "way_redisclosed")
OFFERS = (*FIRES, "way_pointed")
COLUMNS = "(at, session, agent, project, turn, kind, way, data)"


@dataclass(frozen=True)
class LoggedEvent:
    at: float
    session: str
    agent: str
    turn: int
    kind: str
    way: str | None
    data: Mapping[str, Any]

    @property
    def channel(self) -> str:
        return str(self.data.get("trigger_channel", ""))

    def as_json(self) -> dict[str, Any]:
        who = {"way": self.way, "agent": self.agent or None}
        return {"event": self.kind, "at": timestamp(self.at), **who, **self.data}


def timestamp(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).isoformat(timespec="seconds")


def latest_session(database: sqlite3.Connection, project: Path) -> str | None:
    query = "SELECT session FROM events WHERE project = ? ORDER BY id DESC LIMIT 1"
    row = database.execute(query, [well_formed(str(project))]).fetchone()
    if row is None:
        return None
    return str(row[0])


def events_of_session(database: sqlite3.Connection, session: str) -> list[LoggedEvent]:
    return _events(database, "session = ? ORDER BY id", [well_formed(session)])


def events_of_project(
    database: sqlite3.Connection, project: Path, since: float = 0
) -> list[LoggedEvent]:
    return _events(
        database, "project = ? AND at >= ? ORDER BY id", [well_formed(str(project)), since]
    )


def events_since(database: sqlite3.Connection, last_id: int) -> list[LoggedEvent]:
    return _events(database, "id > ? ORDER BY id", [last_id])


def latest_prompt(database: sqlite3.Connection, project: Path) -> LoggedEvent | None:
    where = "project = ? AND json_extract(data, '$.lane') IN ('prompt', 'queued')"
    return next(
        iter(_events(database, f"{where} ORDER BY id DESC LIMIT 1", [well_formed(str(project))])),
        None,
    )


def latest_offer(database: sqlite3.Connection, project: Path, way: str) -> LoggedEvent | None:
    """When this way last arrived or was pointed at, in the project's latest conversation."""
    logged = events_of_session(database, latest_session(database, project) or "")
    offers = (e for e in reversed(logged) if e.kind in OFFERS or e.data.get("reason") == "budget")
    # One that came late has its cause in the event that put it off.
    return next((e for e in offers if e.way == way and e.data.get("lane") != "owed"), None)


def log_by_hand(places: Places, project: Project, kind: str, way: str) -> None:
    """Note a mute or a correction, for the audit, in the project's latest conversation."""
    copied = "SELECT ?, session, agent, project, turn, ?, ?, '{}' FROM events WHERE project = ?"
    statement = f"INSERT INTO events {COLUMNS} {copied} ORDER BY id DESC LIMIT 1"
    if places.store.exists():
        # The change itself has been made, and `ways status` says what is wrong with a store.
        with (
            suppress(WaysError),
            connections.inspected(places.store) as database,
        ):
            database.execute(
                statement, [time.time(), kind, way, well_formed(str(project.identity))]
            )


def recent_errors(database: sqlite3.Connection, most: int) -> list[LoggedEvent]:
    return _events(database, "kind IN ('error', 'gate_fallback') ORDER BY id DESC LIMIT ?", [most])


def _events(
    database: sqlite3.Connection, where: str, values: Sequence[object]
) -> list[LoggedEvent]:
    query = f"SELECT at, session, agent, turn, kind, way, data FROM events WHERE {where}"
    return [
        LoggedEvent(at, session, agent, turn, kind, way, json.loads(data))
        for at, session, agent, turn, kind, way, data in database.execute(query, values)
    ]


_GROUPS = {
    "way_fired": "fires",
    "way_redisclosed": "fires",
    "way_pointed": "pointers",
    "pointer_opened": "read",
    "guidance_read": "read",
    "check_fired": "checks",
    "way_keyword_gated": "gated",
    "way_suppressed": "suppressed",
    "way_lost": "suppressed",
    "way_displaced": "suppressed",
    "way_judged": "judged",
    "judge_call": "judge_calls",
    "gate_fallback": "judge_calls",
    "way_nearmiss": "near_misses",
    "error": "errors",
}


def semantic_fires(events: Sequence[LoggedEvent], max_score: float | None) -> list[dict[str, Any]]:
    """Lowest score first, since those are the doubtful ones."""
    fires = [
        {
            "score": event.data["score"],
            "way": event.way,
            "trigger_channel": event.channel,
            "surface": event.data.get("surface", ""),
            "won_chunk": event.data.get("won_chunk"),
            "turn": event.turn,
        }
        for event in events
        if event.kind in FIRES and event.channel.startswith("semantic:") and "score" in event.data
        if max_score is None or event.data["score"] <= max_score
    ]
    return sorted(fires, key=lambda fire: fire["score"])


def by_turn(events: Sequence[LoggedEvent]) -> list[dict[str, Any]]:
    """Turn 0 is whatever came before the first prompt."""
    turns: dict[int, dict[str, Any]] = {}
    for event in events:
        group = _GROUPS.get(event.kind)
        if group:
            empty = {"turn": event.turn, **{name: list[Any]() for name in _GROUPS.values()}}
            turns.setdefault(event.turn, empty)[group].append(event.as_json())
    return [turns[turn] for turn in sorted(turns)]
