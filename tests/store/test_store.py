"""The store under faults. The hook goes on, and only a corrupt store is ever moved."""

import resource
import sqlite3
import stat
from contextlib import closing

import pytest

from support.programs import ways, ways_json
from ways_runtime.hooks import processes
from ways_runtime.store import connections, schema


@pytest.fixture
def claude(claude, user):
    user.write_way("t/a", "pattern: alpha")
    user.write_way("t/b", "pattern: beta")
    assert claude.prompt("alpha").ways == ["t/a"]
    return claude


def set_aside(user):
    return sorted(user.store.parent.glob("*corrupt*"))


def test_the_store_is_private_and_in_wal_mode(claude, user):
    assert stat.S_IMODE(user.store.stat().st_mode) == 0o600
    with closing(sqlite3.connect(user.store)) as database:
        assert database.execute("PRAGMA journal_mode").fetchone() == ("wal",)
        assert schema.version_of(database) == len(schema.MIGRATIONS)


@pytest.mark.processes
def test_a_corrupt_store_is_kept_under_a_new_name_with_its_sidecars(claude, user):
    ways("stop")
    for suffix in ("", "-wal", "-shm"):
        user.store.with_name(user.store.name + suffix).write_bytes(b"not a database " * 500)
    assert claude.prompt("beta").ways == ["t/b"]
    assert claude.prompt("beta").ways == []
    main, *sidecars = set_aside(user)
    assert main.read_bytes().startswith(b"not a database")
    assert [path.name.removeprefix(main.name) for path in sidecars] == ["-shm", "-wal"]
    assert "the store was corrupt" in ways("status").stdout


def test_a_busy_store_is_left_alone_and_guidance_is_still_shown(claude, user):
    with closing(sqlite3.connect(user.store)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert claude.prompt("beta").ways == ["t/b"]
        assert "database is locked" in "".join(ways_json("status", status=1)["broken"])
    assert not set_aside(user)
    assert claude.prompt("alpha").ways == []


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="only Linux limits another process")
@pytest.mark.processes
def test_a_store_that_cannot_be_written_is_left_alone(claude, user):
    [resident] = processes.running()
    resource.prlimit(resident, resource.RLIMIT_FSIZE, (1, 1))
    assert claude.prompt("beta").ways == ["t/b"]
    assert "cannot be used" in claude.start("resume").notice
    assert not set_aside(user)
    assert [event["way"] for event in user.events("way_fired")] == ["t/a"]


def test_a_store_of_a_newer_schema_is_left_alone(claude, user):
    with closing(sqlite3.connect(user.store)) as database:
        database.execute("PRAGMA user_version = 99")
    assert claude.prompt("beta").ways == ["t/b"]
    assert claude.prompt("beta").ways == []
    assert [event["way"] for event in user.events("way_fired")] == ["t/a"]
    assert any(
        "upgrade ways-runtime" in problem for problem in ways_json("status", status=1)["broken"]
    )


def test_a_migration_keeps_every_row_or_changes_nothing(claude, user, monkeypatch):
    released, before = schema.MIGRATIONS, user.events("way_fired")
    step = "ALTER TABLE events ADD COLUMN later TEXT;"
    monkeypatch.setattr(schema, "MIGRATIONS", (*released, f"{step} NOT SQL;"))
    with pytest.raises(connections.StoreError), connections.inspected(user.store):
        pass
    monkeypatch.setattr(schema, "MIGRATIONS", (*released, step))
    with connections.inspected(user.store) as database:
        assert schema.version_of(database) == len(released) + 1
    assert user.events("way_fired") == before


@pytest.mark.parametrize(("days", "kept"), [(29, ["t/a", "t/b"]), (31, ["t/b"])])
def test_events_are_dropped_after_thirty_days(claude, user, days, kept):
    user.age("events", seconds=days * 86_400)
    claude.prompt("beta")
    assert [event["way"] for event in user.events("way_fired")] == kept
