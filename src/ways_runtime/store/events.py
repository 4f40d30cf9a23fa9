"""Reading the event log back, and arranging a session's events for a person."""

import json
import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ways_runtime.text.safe import well_formed

FIRES = ("way_fired", "way_redisclosed")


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


def events_of_project(database: sqlite3.Connection, project: Path) -> list[LoggedEvent]:
    return _events(database, "project = ? ORDER BY id", [well_formed(str(project))])


def events_since(database: sqlite3.Connection, last_id: int) -> list[LoggedEvent]:
    return _events(database, "id > ? ORDER BY id", [last_id])


def latest_prompt(database: sqlite3.Connection, project: Path) -> LoggedEvent | None:
    for event in reversed(events_of_project(database, project)):
        if event.data.get("lane") in ("prompt", "queued"):
            return event
    return None


def recent_errors(database: sqlite3.Connection, most: int) -> list[LoggedEvent]:
    return _events(database, "kind IN ('error', 'gate_fallback') ORDER BY id DESC LIMIT ?", [most])


def _events(
    database: sqlite3.Connection, where: str, values: Sequence[object]
) -> list[LoggedEvent]:
    query = f"SELECT at, session, agent, turn, kind, way, data FROM events WHERE {where}"
    return [
        LoggedEvent(**{**row, "data": json.loads(row["data"])})
        for row in database.execute(query, values)
    ]


_GROUPS = {
    "way_fired": "fires",
    "way_redisclosed": "fires",
    "check_fired": "checks",
    "way_keyword_gated": "gated",
    "way_suppressed": "suppressed",
    "way_lost": "suppressed",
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
        if event.kind in FIRES and event.channel.startswith("semantic:")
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
