"""Leaving a failing judge alone for a while, so that every prompt does not wait for it."""

import sqlite3
import time
from typing import NamedTuple

from ways_runtime.delivery.question import JudgeError
from ways_runtime.scan.workspace import Workspace
from ways_runtime.session.conversation import Conversation

_SECONDS_AFTER_STATUS = {401: 900, 402: 900, 403: 900, 429: 60}
_FAILURES_IN_A_ROW = 3
_SECONDS_AFTER_FAILURES = 300
_LONGEST_SECONDS = 24 * 60 * 60


class Pause(NamedTuple):
    until: float
    reason: str


def current_pause(database: sqlite3.Connection, workspace: Workspace) -> Pause | None:
    row = _record(database, workspace)
    if row is None or row["until"] <= time.time():
        return None
    return Pause(row["until"], row["reason"] or f"HTTP {row['status']}")


def note_success(conversation: Conversation, workspace: Workspace) -> None:
    conversation.write("DELETE FROM pauses WHERE engine = ?", [workspace.settings.gate_engine])


def note_failure(conversation: Conversation, workspace: Workspace, failure: JudgeError) -> None:
    if not failure.is_lasting:
        return
    earlier = _record(conversation.database, workspace)
    failures = 1 + (earlier["failures"] if earlier else 0)
    reason, seconds = str(failure), _SECONDS_AFTER_STATUS.get(failure.status or 0, 0.0)
    if not seconds and failures >= _FAILURES_IN_A_ROW:
        reason, seconds = f"{failures} failures in a row ({failure})", _SECONDS_AFTER_FAILURES
    if failure.retry_after is not None:
        seconds = min(failure.retry_after, _LONGEST_SECONDS)
    now = time.time()
    conversation.write(
        "REPLACE INTO pauses (engine, at, until, status, failures, reason) VALUES (?,?,?,?,?,?)",
        [workspace.settings.gate_engine, now, now + seconds, failure.status, failures, reason],
    )


def _record(database: sqlite3.Connection, workspace: Workspace) -> sqlite3.Row | None:
    """Saving the key file again wipes the slate."""
    engine = workspace.settings.gate_engine
    saved = workspace.places.key_file(engine).stat().st_mtime
    query = "SELECT * FROM pauses WHERE engine = ? AND at > ?"
    row: sqlite3.Row | None = database.execute(query, [engine, saved]).fetchone()
    return row
