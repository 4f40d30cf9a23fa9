"""Connections to the SQLite store, and what happens when it fails."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from ways_runtime.problems import WaysError
from ways_runtime.store import schema

# The first that has INSERT ... ON CONFLICT DO UPDATE.
OLDEST_SQLITE = (3, 24)
_BUSY_SECONDS = 1.0
_CORRUPT = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)

# Opening a connection takes as long as the rest of a hook call, so a resident keeps them.
_idle: list[tuple[tuple[Path, int], sqlite3.Connection]] = []
# Threads queue here, so that SQLite's own waiting is only ever for another process.
writing = threading.RLock()
# Set from a wait that came to nothing until the next write. Meanwhile nobody waits.
_found_locked = threading.Event()
_found_read_only: set[sqlite3.Connection] = set()


class StoreError(WaysError):
    """The store cannot be used for now. It was left as it is."""

    def __init__(self, path: Path, cause: object, remedy: str = "") -> None:
        remedy = remedy or "check its permissions, the free space, and what else has it open"
        super().__init__(f"the store {path} cannot be used ({cause}); {remedy}")


class StoreSetAsideError(WaysError):
    """The store was corrupt. The next connection starts a new one."""


@contextmanager
def connected(path: Path) -> Iterator[sqlite3.Connection]:
    """A connection to an up-to-date store, which is created if there is none."""
    check_sqlite(path)
    database, identity = None, (path, 0)
    try:
        identity = (path, _inode(path))
        database = _reuse(identity)
        is_new = database is None
        database = database or _connect(path)
        _set_patience(database)
        if is_new:
            # A power cut may cost the last few markers, which is cheaper than a flush on each call.
            database.execute("PRAGMA synchronous = NORMAL")
        _upgrade(database, path)
        yield database
        # One that was opened read-only stays so, even after the file is mended.
        if database in _found_read_only:
            _found_read_only.remove(database)
        else:
            _idle.append((identity, database))
            database = None
    except sqlite3.Error as error:
        _note_if_locked(error)
        if _is_corruption(error):
            # Before closing, which would delete the write-ahead log.
            raise _set_aside(*identity, error) from error
        raise StoreError(path, error) from error
    finally:
        if database:
            database.close()


@contextmanager
def inspected(path: Path) -> Iterator[sqlite3.Connection]:
    """For commands that only read: a missing store is an empty one, and a bad one is not moved."""
    try:
        with closing(_connect(path) if path.exists() else in_memory()) as database:
            _upgrade(database, path)
            yield database
    except sqlite3.Error as error:
        remedy = "the next hook call will set it aside and start another"
        raise StoreError(path, error, remedy if _is_corruption(error) else "") from error


@contextmanager
def stand_in() -> Iterator[sqlite3.Connection]:
    """For a store that cannot be opened: an empty one that takes no write, like a full one."""
    with closing(in_memory()) as database:
        database.execute("PRAGMA query_only = ON")
        yield database
        _found_read_only.discard(database)


def in_memory() -> sqlite3.Connection:
    database = _connect(":memory:")
    schema.migrate(database)
    return database


@contextmanager
def transaction(database: sqlite3.Connection) -> Iterator[None]:
    """Takes the write lock first, so that what is read inside still holds at the commit."""
    with writing:
        if _found_locked.is_set():
            _set_patience(database)
        try:
            database.execute("BEGIN IMMEDIATE")
            _found_locked.clear()
            with database:
                yield
        except sqlite3.Error as error:
            _note_if_locked(error)
            if _code(error) == sqlite3.SQLITE_READONLY:
                _found_read_only.add(database)
            raise


def _set_patience(database: sqlite3.Connection) -> None:
    seconds = 0 if _found_locked.is_set() else _BUSY_SECONDS
    database.execute(f"PRAGMA busy_timeout = {1000 * seconds:.0f}")


def _note_if_locked(error: sqlite3.Error) -> None:
    if _code(error) == sqlite3.SQLITE_BUSY:
        _found_locked.set()


def check_integrity(database: sqlite3.Connection) -> None:
    """Raise as SQLite does on meeting damage, wherever in the file that lies."""
    [verdict] = database.execute("PRAGMA quick_check(1)").fetchone()
    if verdict != "ok":
        error = sqlite3.DatabaseError(verdict)
        error.sqlite_errorcode = sqlite3.SQLITE_CORRUPT
        raise error


def check_sqlite(path: Path) -> None:
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        oldest = ".".join(map(str, OLDEST_SQLITE))
        cause = f"it needs SQLite {oldest}, and this Python has {sqlite3.sqlite_version}"
        raise StoreError(path, cause, "install ways-runtime with a newer build of Python")


def _code(error: sqlite3.Error) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


def _is_corruption(error: sqlite3.Error) -> bool:
    return _code(error) in _CORRUPT


def _inode(path: Path) -> int:
    try:
        with suppress(FileNotFoundError):
            return os.stat(path).st_ino
        # Events hold prompts, so the file is private from its first byte.
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with suppress(FileExistsError):
            path.touch(mode=0o600, exist_ok=False)
        return path.stat().st_ino
    except OSError as error:
        raise StoreError(path, error.strerror) from error


def _reuse(identity: tuple[Path, int]) -> sqlite3.Connection | None:
    with suppress(IndexError):
        while True:
            kept_for, database = _idle.pop()
            if kept_for == identity:
                return database
            database.close()
    return None


def _connect(path: Path | str) -> sqlite3.Connection:
    database = sqlite3.connect(
        path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
    )
    database.row_factory = sqlite3.Row
    # Otherwise deleted prompts would stay in the file's free pages.
    database.execute("PRAGMA secure_delete = ON")
    return database


def _upgrade(database: sqlite3.Connection, path: Path) -> None:
    version, latest = schema.version_of(database), len(schema.MIGRATIONS)
    if version > latest:
        cause = f"its schema is version {version}, and this version reads up to {latest}"
        raise StoreError(path, cause, "upgrade ways-runtime")
    if version < latest:
        with _maintenance(path):
            database.execute("PRAGMA journal_mode = WAL")
            schema.migrate(database)
            if version == 1:
                # The release that wrote it left deleted text in free pages.
                database.execute("VACUUM")


def _set_aside(path: Path, inode: int, error: sqlite3.Error) -> StoreSetAsideError:
    aside = path.with_name(f"{path.name}.corrupt-{time.time_ns()}")
    with _maintenance(path):
        # Another process may have been first, and the file there now is the new store.
        if path.exists() and path.stat().st_ino == inode:
            for suffix in ("-wal", "-shm", ""):
                with suppress(FileNotFoundError):
                    os.rename(f"{path}{suffix}", f"{aside}{suffix}")
    return StoreSetAsideError(f"the store was corrupt ({error}), and is kept as {aside}")


@contextmanager
def _maintenance(path: Path) -> Iterator[None]:
    """SQLite's own busy timeout covers neither switching to WAL nor moving the file."""
    from filelock import FileLock  # Slow to import, and needed once in a store's life.

    try:
        with FileLock(f"{path}.lock", timeout=4 * _BUSY_SECONDS):
            yield
    except OSError as error:
        raise StoreError(path, error) from error
