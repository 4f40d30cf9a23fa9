"""The store's tables. docs/formats.md describes them."""

import sqlite3

# Entry n takes a store from version n to n + 1. Released entries never change.
MIGRATIONS = (
    """
    CREATE TABLE agents (
        session TEXT NOT NULL,
        agent TEXT NOT NULL,
        seen_at REAL NOT NULL,
        scope TEXT NOT NULL DEFAULT 'agent',
        turn INTEGER NOT NULL DEFAULT 0,
        scans INTEGER NOT NULL DEFAULT 0,
        tokens INTEGER NOT NULL DEFAULT 0,
        stale_tokens INTEGER,
        reported_window INTEGER,
        long_window INTEGER NOT NULL DEFAULT 0,
        response TEXT NOT NULL DEFAULT '',
        transcript_offset INTEGER,
        PRIMARY KEY (session, agent)
    );
    CREATE TABLE markers (
        session TEXT NOT NULL,
        agent TEXT NOT NULL,
        kind TEXT NOT NULL,
        way TEXT NOT NULL,
        tokens INTEGER NOT NULL,
        scan INTEGER NOT NULL,
        fires INTEGER NOT NULL,
        PRIMARY KEY (session, agent, kind, way)
    ) WITHOUT ROWID;
    CREATE TABLE messages (
        session TEXT NOT NULL,
        digest TEXT NOT NULL,
        lane TEXT NOT NULL,
        turn INTEGER NOT NULL,
        PRIMARY KEY (session, digest, lane)
    ) WITHOUT ROWID;
    CREATE TABLE holds (
        id INTEGER PRIMARY KEY,
        session TEXT NOT NULL,
        at REAL NOT NULL,
        agent_type TEXT NOT NULL,
        prompt_id TEXT NOT NULL,
        task TEXT NOT NULL,
        scope TEXT NOT NULL,
        fires TEXT NOT NULL,
        taken INTEGER NOT NULL DEFAULT 0
    );
    CREATE TABLE calls (id TEXT PRIMARY KEY, at REAL NOT NULL, output TEXT NOT NULL) WITHOUT ROWID;
    CREATE TABLE pauses (engine TEXT PRIMARY KEY, at REAL, until REAL, status INTEGER);
    CREATE TABLE events (
        id INTEGER PRIMARY KEY,
        at REAL NOT NULL,
        session TEXT NOT NULL,
        agent TEXT NOT NULL,
        project TEXT NOT NULL,
        turn INTEGER NOT NULL,
        kind TEXT NOT NULL,
        way TEXT,
        data TEXT NOT NULL
    );
    CREATE INDEX events_by_session ON events (session, kind);
    CREATE INDEX events_by_age ON events (at);
    """,
    """
    ALTER TABLE agents ADD COLUMN reviewed_offset INTEGER;
    ALTER TABLE agents ADD COLUMN awaits_task INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE markers ADD COLUMN opening TEXT NOT NULL DEFAULT '';
    ALTER TABLE markers ADD COLUMN call TEXT NOT NULL DEFAULT '';
    ALTER TABLE markers ADD COLUMN arrived_offset INTEGER DEFAULT 0;
    ALTER TABLE markers ADD COLUMN claimed_by TEXT NOT NULL DEFAULT '';
    ALTER TABLE calls ADD COLUMN refuses INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE calls ADD COLUMN asked_again INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE holds ADD COLUMN call TEXT NOT NULL DEFAULT '';
    ALTER TABLE holds ADD COLUMN agent TEXT NOT NULL DEFAULT '';
    ALTER TABLE pauses ADD COLUMN failures INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE pauses ADD COLUMN reason TEXT;
    """,
    """
    ALTER TABLE agents ADD COLUMN second_looks_left INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE agents ADD COLUMN file_looks_left INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE calls ADD COLUMN notice TEXT NOT NULL DEFAULT '';
    """,
)


def version_of(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])


def migrate(database: sqlite3.Connection) -> None:
    """Each step is a transaction, so a store is never between two versions."""
    for done, script in list(enumerate(MIGRATIONS, 1))[version_of(database) :]:
        database.executescript(f"BEGIN IMMEDIATE; {script} PRAGMA user_version = {done}; COMMIT;")
