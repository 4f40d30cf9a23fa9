"""Reading the event log back."""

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
class Event:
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


def events_of_session(database: sqlite3.Connection, session: str) -> list[Event]:
    return _events(database, "session = ? ORDER BY id", [well_formed(session)])


def events_of_project(database: sqlite3.Connection, project: Path) -> list[Event]:
    return _events(database, "project = ? ORDER BY id", [well_formed(str(project))])


def events_since(database: sqlite3.Connection, last_id: int) -> list[Event]:
    return _events(database, "id > ? ORDER BY id", [last_id])


def latest_prompt(database: sqlite3.Connection, project: Path) -> Event | None:
    for event in reversed(events_of_project(database, project)):
        if event.data.get("lane") in ("prompt", "queued"):
            return event
    return None


def recent_errors(database: sqlite3.Connection, most: int) -> list[Event]:
    return _events(database, "kind IN ('error', 'gate_fallback') ORDER BY id DESC LIMIT ?", [most])


def _events(database: sqlite3.Connection, where: str, values: Sequence[object]) -> list[Event]:
    query = f"SELECT at, session, agent, turn, kind, way, data FROM events WHERE {where}"
    return [
        Event(**{**row, "data": json.loads(row["data"])}) for row in database.execute(query, values)
    ]
