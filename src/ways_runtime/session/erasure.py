"""Erasing what is past its retention, or what the user wants forgotten, from every file."""

import sqlite3
import time
from contextlib import suppress
from pathlib import Path

from ways_runtime.session.conversation import Conversation
from ways_runtime.session.store import transaction

_DAY_SECONDS = 24 * 60 * 60
# A call is asked about again only by its own client, within seconds.
_CALL_SECONDS = 60
# Emptying the log costs a flush to disk. Erasing this share early keeps that rare.
_EARLY = 0.001
_BY_SESSION = ("markers", "messages", "holds", "agents")


def drop_old(conversation: Conversation, retention_days: float, *, at_start: bool) -> None:
    now = time.time()
    conversation.write("DELETE FROM calls WHERE at < ?", [now - _CALL_SECONDS])
    seconds = retention_days * _DAY_SECONDS
    query = "SELECT 1 FROM events WHERE at < ?1"
    if at_start:
        query += " UNION ALL SELECT 1 FROM agents WHERE seen_at < ?1 AND response != ''"
    if not conversation.database.execute(f"{query} LIMIT 1", [now - seconds]).fetchone():
        return
    cutoff = now - seconds * (1 - _EARLY)
    conversation.write("DELETE FROM events WHERE at < ?", [cutoff])
    conversation.write("DELETE FROM holds WHERE at < ?", [cutoff])
    conversation.write("UPDATE agents SET response = '' WHERE seen_at < ?", [cutoff])
    ended = "SELECT session FROM agents GROUP BY session HAVING max(seen_at) < ?"
    for table in _BY_SESSION:
        conversation.write(f"DELETE FROM {table} WHERE session IN ({ended})", [cutoff])
    conversation.erased_before = cutoff


def scrub(database: sqlite3.Connection, store: Path, before: float) -> bool:
    """Empty the write-ahead log, and delete old corrupt stores. False if a reader is in the way."""
    for aside in store.parent.glob(f"{store.name}.corrupt-*"):
        with suppress(OSError):
            if aside.stat().st_mtime < before:
                aside.unlink()
    with suppress(sqlite3.OperationalError):
        return not database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
    return False


def forget(database: sqlite3.Connection, session: str | None) -> int:
    """With no session, all of them. Returns the number of events."""
    where = "WHERE ?1 IS NULL OR session = ?1"
    with transaction(database):
        events = database.execute(f"DELETE FROM events {where}", [session]).rowcount
        for table in _BY_SESSION:
            database.execute(f"DELETE FROM {table} {where}", [session])
        database.execute("DELETE FROM calls")
    return events
