"""After a fault, the next call is right."""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing

import pytest

from support.files import ABOUT_BAKING, BAKING, BAKING_BODY, copy_bundle, write
from support.programs import eventually, ways
from ways_runtime.hooks import processes
from ways_runtime.store import connections

pytestmark = pytest.mark.processes


@pytest.mark.parametrize("first_signal", [signal.SIGKILL, signal.SIGSTOP])
def test_a_way_whose_client_was_killed_can_fire_again(claude, user, first_signal):
    user.write_way("t/a", "pattern: alpha\nmacro: append")
    write(user.ways / "t/a/macro.sh", "touch began; until [ -e go ]; do sleep 0.05; done")
    claude.start()
    payload = {"hook_event_name": "UserPromptSubmit", "session_id": claude.session}
    pipes = {"stdin": subprocess.PIPE, "start_new_session": True}
    with subprocess.Popen(claude.command, shell=True, **pipes) as client:
        client.stdin.write(json.dumps({**payload, "prompt": "alpha"}).encode())
        client.stdin.close()
        eventually((user.project / "began").exists)
        os.killpg(client.pid, first_signal)
        write(user.project / "go", "")
        eventually(lambda: user.events("scan"))
        os.killpg(client.pid, signal.SIGKILL)
    eventually(lambda: claude.prompt("alpha").ways == ["t/a"])
    assert claude.prompt("alpha").ways == []


@pytest.mark.parametrize("part", ["ways.json", "fire-rule.json", "tuned/encoder.onnx"])
def test_a_mended_bundle_works_with_no_restart(claude, user, bundle, tmp_path, part):
    copied = copy_bundle(bundle, tmp_path / "bundle")
    claude.environment = {"WAYS_BUNDLE": str(copied)}
    user.write_way("t/bread", BAKING, f"[[t/bread]] {BAKING_BODY}")
    write(copied / part, "damaged")
    assert "damaged" in claude.start().notice
    resident = processes.running()
    shutil.copyfile(bundle / part, copied / part)
    assert claude.prompt(ABOUT_BAKING).ways == ["t/bread"]
    assert processes.running() == resident


def test_a_connection_that_could_not_write_is_not_used_again(user):
    with connections.connected(user.store) as database:
        database.execute("PRAGMA query_only = ON")
        with pytest.raises(sqlite3.Error, match="readonly"), connections.transaction(database):
            database.execute("DELETE FROM calls")
    with connections.connected(user.store) as database, connections.transaction(database):
        assert database.execute("DELETE FROM calls").rowcount == 0


def test_only_the_first_call_waits_for_a_locked_store(user):
    def patience():
        with connections.connected(user.store) as database:
            return database.execute("PRAGMA busy_timeout").fetchone()[0]

    def write_nothing():
        with connections.connected(user.store) as database, connections.transaction(database):
            pass

    write_nothing()
    assert patience() == 1000
    with closing(sqlite3.connect(user.store, isolation_level=None)) as holder:
        holder.execute("BEGIN IMMEDIATE")
        with pytest.raises(connections.StoreError, match="locked"):
            write_nothing()
        assert patience() == 0
    write_nothing()
    assert patience() == 1000


def test_a_way_shown_while_the_store_was_locked_is_not_repeated(claude, user):
    user.write_way("t/a", "pattern: alpha")
    claude.start()
    with closing(sqlite3.connect(user.store, isolation_level=None)) as holder:
        holder.execute("BEGIN IMMEDIATE")
        assert [claude.prompt("alpha").ways for _ in range(2)] == [["t/a"], []]
    assert claude.prompt("alpha").ways == []
    ways("stop")
    assert claude.prompt("alpha").ways == []


def test_stop_leaves_alone_a_process_that_has_a_dead_residents_pid(claude):
    claude.start()
    ways("stop")
    with subprocess.Popen(["sleep", "60"]) as other:
        write(next(processes.run_folder().glob("*.pid")), str(other.pid))
        ways("stop")
        assert other.poll() is None
        other.kill()
