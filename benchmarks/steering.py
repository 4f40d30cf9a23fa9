"""The commands that a person waits for: `list`, `show`, `mute` and the audit."""

import sqlite3
from contextlib import closing
from functools import partial
from pathlib import Path

from benchmarks.documents import write_documents
from benchmarks.harness import Installation, Rows, Timing, installed, interleaved

_EVENTS = 100_000
_COMMANDS = (("list",), ("show", "git/commits"), ("mute", "git/commits"))


def commands(scratch: Path) -> Rows:
    yield ["Command", "p50 (s)"]
    with installed(scratch / "bare") as bare, installed(scratch / "large") as large:
        write_documents(large.project)
        _fill_the_log(bare)
        actions = {f"`ways {words[0]}`": partial(bare.ways, *words) for words in _COMMANDS}
        for words in _COMMANDS:
            actions[f"`ways {words[0]}`, with 2 MB of documents"] = partial(large.ways, *words)
        actions[f"The audit of {_EVENTS:,} events"] = partial(bare.ways, "introspect", "audit")
        for name, times in interleaved(actions, rounds=7, warm_up=1).items():
            yield [name, f"{Timing.of(times).p50 / 1000:.2f}"]


def _fill_the_log(installation: Installation) -> None:
    """With copies of the events of real calls."""
    for prompt in ("this test is flaky on CI", "add an index for the slow query", "thanks"):
        installation.reply_to_prompt(prompt)
    installation.ways("stop")
    columns = "agent, project, turn, kind, way, data"
    copy = (
        f"INSERT INTO events (at, session, {columns}) "
        f"SELECT at, 'session' || (id / 200), {columns} FROM events LIMIT ?"
    )
    with closing(sqlite3.connect(installation.home / "state/store.sqlite")) as database, database:
        while left := _EVENTS - database.execute("SELECT count(*) FROM events").fetchone()[0]:
            database.execute(copy, [left])
