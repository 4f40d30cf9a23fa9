"""Vectors kept on disk by content, so that no text is embedded twice."""

import hashlib
import sqlite3
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from ways_runtime.embedding.encoder import Encoder, Floats

_SCHEMA = """
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB NOT NULL);
"""
_BUSY_SECONDS = 0.25


class VectorCache:
    """Everything in it can be computed again, so a cache that fails only forgets."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._connection: sqlite3.Connection | None = None
        self._lock = threading.Lock()

    def get(self, fingerprint: str, texts: Sequence[str]) -> dict[str, Floats]:
        found: dict[str, Floats] = {}
        with self._lock, suppress(sqlite3.Error):
            for text in texts:
                query = "SELECT vector FROM vectors WHERE key = ?"
                row = self._database().execute(query, [_key(fingerprint, text)]).fetchone()
                if row:
                    found[text] = np.frombuffer(row[0], np.float32)
        return found

    def holds(self, fingerprint: str, texts: Sequence[str]) -> bool:
        return all(self.get(fingerprint, [text]) for text in texts)

    def put(self, fingerprint: str, vectors: dict[str, Floats]) -> None:
        rows = [(_key(fingerprint, text), vector.tobytes()) for text, vector in vectors.items()]
        with self._lock, suppress(sqlite3.Error), self._database() as database:
            database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)

    def _database(self) -> sqlite3.Connection:
        if self._connection is None:
            try:
                self._connection = _connect(self._path)
            except (sqlite3.Error, OSError):
                self._connection = _connect(None)
        return self._connection


class CachingEncoder:
    def __init__(self, encoder: Encoder, fingerprint: str, cache: VectorCache) -> None:
        self._encoder = encoder
        self._fingerprint = fingerprint
        self._cache = cache

    def encode(self, texts: Sequence[str]) -> Floats:
        vectors = self._cache.get(self._fingerprint, texts)
        missing = [text for text in dict.fromkeys(texts) if text not in vectors]
        if missing:
            fresh = dict(zip(missing, self._encoder.encode(missing), strict=True))
            self._cache.put(self._fingerprint, fresh)
            vectors |= fresh
        if texts:
            return np.stack([vectors[text] for text in texts])
        return self._encoder.encode([])


def _connect(path: Path | None) -> sqlite3.Connection:
    if path:
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    connection = sqlite3.connect(path or ":memory:", timeout=_BUSY_SECONDS, check_same_thread=False)
    connection.executescript(_SCHEMA)
    return connection


def _key(fingerprint: str, text: str) -> bytes:
    return hashlib.sha256(f"{fingerprint}\0{text}".encode()).digest()[:16]
