"""Erasing what is past its retention, or what the user wants forgotten, from every file."""

import math
import os
import sqlite3
import time
from contextlib import suppress
from pathlib import Path

from ways_runtime.places import Places
from ways_runtime.problems import WaysError
from ways_runtime.store import connections

_DAY_SECONDS = 24 * 60 * 60
# Emptying the log costs a flush to disk. Erasing this share early keeps that rare.
_EARLY = 0.001
_BY_SESSION = ("markers", "messages", "holds", "agents")


def expire(places: Places, retention_days: float | None, *, at_start: bool) -> None:
    """Erase what is older than that. If the store is unusable, a later call does so.

    Raises StoreSetAsideError for a corrupt one.
    """
    if retention_days is None:
        return
    now, seconds = time.time(), retention_days * _DAY_SECONDS
    query = "SELECT 1 FROM events WHERE at < ?1"
    if at_start:
        query += " UNION ALL SELECT 1 FROM agents WHERE seen_at < ?1 AND response != ''"
        _delete_corrupt_stores(places.store, before=now - seconds)
    if not os.access(places.store, os.F_OK):
        return
    with suppress(connections.StoreError), connections.connected(places.store) as database:
        if database.execute(f"{query} LIMIT 1", [now - seconds]).fetchone():
            _erase_before(database, now - seconds * (1 - _EARLY))
            _empty_the_log(database)


def forget(places: Places, session: str | None) -> tuple[int, int]:
    """Erase one session, or all. Returns how many events went, and how many corrupt stores.

    Nothing can be picked out of a corrupt store, so it goes whole.
    """
    events = 0
    with suppress(connections.StoreSetAsideError):
        if places.store.exists():
            with connections.connected(places.store) as database:
                connections.check_integrity(database)
                events = _erase_session(database, session)
                if not _empty_the_log(database):
                    remedy = "close whatever has it open, and run this again"
                    raise WaysError(f"the text is still in {places.store}-wal; {remedy}")
    if session is None:
        for log in places.state.glob(f"{places.fault_log.name}*"):
            log.unlink()
    return events, _delete_corrupt_stores(places.store, before=math.inf)


def _erase_before(database: sqlite3.Connection, cutoff: float) -> None:
    ended = "SELECT session FROM agents GROUP BY session HAVING max(seen_at) < ?"
    with connections.transaction(database):
        for table in ("events", "holds", "calls"):
            database.execute(f"DELETE FROM {table} WHERE at < ?", [cutoff])
        database.execute("UPDATE agents SET response = '' WHERE seen_at < ?", [cutoff])
        for table in _BY_SESSION:
            database.execute(f"DELETE FROM {table} WHERE session IN ({ended})", [cutoff])


def _erase_session(database: sqlite3.Connection, session: str | None) -> int:
    where = "WHERE ?1 IS NULL OR session = ?1"
    with connections.transaction(database):
        events = database.execute(f"DELETE FROM events {where}", [session]).rowcount
        for table in _BY_SESSION:
            database.execute(f"DELETE FROM {table} {where}", [session])
        database.execute("DELETE FROM calls")
    return events


def _empty_the_log(database: sqlite3.Connection) -> bool:
    """The write-ahead log still holds erased text. False if a reader is in the way."""
    with suppress(sqlite3.OperationalError):
        return not database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
    return False


def _delete_corrupt_stores(path: Path, before: float) -> int:
    deleted = 0
    for aside in path.parent.glob(f"{path.name}.corrupt-*"):
        with suppress(OSError):
            if aside.stat().st_mtime < before:
                aside.unlink()
                deleted += not aside.name.endswith(("-wal", "-shm"))
    return deleted
