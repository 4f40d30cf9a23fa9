import marshal
import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from support.claude import Claude
from support.files import (
    ABOUT_BAKING,
    BAKING,
    copy_bundle,
    edit_manifest,
    read_rows,
    write,
    write_way,
)
from support.programs import REPOSITORY, eventually, ways, ways_json
from ways_runtime.delivery.call import Call
from ways_runtime.hooks import processes
from ways_runtime.hooks.answer import Answerer

pytestmark = pytest.mark.processes


@pytest.fixture
def resident(claude, user):
    user.write_way("t/a", "pattern: alpha")
    claude.start()
    [pid] = processes.running()
    return pid


def blocking_macro(user):
    """Each run leaves a file in the project, then waits for one called `go`."""
    user.configure("script_seconds: 7")
    user.write_way("t/slow", "files: slow\nmacro: append")
    write(user.ways / "t/slow/macro.sh", "touch waiting.$$; until [ -e go ]; do sleep 0.05; done")


@pytest.mark.parametrize("config", ["fire_rule: reference", "language: de"])
def test_decisions_are_the_same_with_and_without_the_resident(bundle, built_bundle, user, config):
    write(user.home / "config.yaml", config)
    files = sorted((REPOSITORY / "data/probes").glob("turns-*.jsonl"))
    turns = [turn for path in files for turn in read_rows(path)][::700]
    turns += [{"prompt": "this test is flaky"}, {"command": "git commit -m x"}]
    turns.append({"prompt": "Warum ist diese Datenbankabfrage so langsam?"})

    def conversation(resident):
        claude = Claude(user, session=resident)
        claude.environment = {"WAYS_RESIDENT": resident}
        for turn in turns:
            if "response" in turn:
                claude.stop(turn["response"])
            command = turn.get("command")
            yield (claude.bash(command) if command else claude.prompt(turn["prompt"])).json

    alone = list(conversation("0"))
    assert not processes.running()
    assert list(conversation("1")) == alone
    assert processes.running()
    assert alone[-3]
    assert bool(alone[-1]) == (config == "language: de")


def test_sixteen_hooks_at_once_start_one_resident_and_deliver_a_way_once(claude, user):
    user.write_way("t/a", "commands: alpha")
    with ThreadPoolExecutor(16) as threads:
        replies = list(threads.map(claude.bash, ["alpha"] * 16))
    assert [way for reply in replies for way in reply.ways] == ["t/a"]
    assert len(user.events("way_fired")) == 1
    assert len(processes.running()) == 1


def test_killing_it_under_sixteen_clients_loses_no_way_and_repeats_none(user, resident):
    blocking_macro(user)
    clients = [Claude(user, session=f"s{number}") for number in range(16)]
    with ThreadPoolExecutor(16) as threads:
        replies = threads.map(lambda client: client.edit("slow"), clients)
        eventually(lambda: len(list(user.project.glob("waiting.*"))) == 16)
        os.kill(resident, signal.SIGKILL)
        write(user.project / "go", "")
        assert [reply.ways for reply in replies] == [["t/slow"]] * 16
    assert len(user.events("way_fired", "way_redisclosed")) == 16


def test_a_call_asked_again_gets_the_output_that_was_claimed_for_it(claude, user):
    user.write_way("t/a", "pattern: alpha")
    payload = b'{"hook_event_name": "UserPromptSubmit", "prompt": "alpha"}'
    first, again, another = (
        Answerer().answer(Call(call, "claude", ".", os.environ, payload, deadline=1e12))
        for call in ("one", "one", "two")
    )
    assert b"[[t/a]]" in first
    assert (again, another) == (first, b"\n")


def test_a_stopped_resident_is_bypassed_and_then_replaced(claude, resident):
    os.kill(resident, signal.SIGSTOP)
    assert claude.prompt("alpha").ways == ["t/a"]
    assert claude.prompt("alpha").ways == []
    assert processes.running() not in ([], [resident])


STUCK_IN_A_TRANSACTION = """
import pathlib, signal, socket, sqlite3, sys
from ways_runtime.hooks.processes import take_over

pid_file = next(pathlib.Path().glob("*.pid"))
with take_over(pid_file), socket.socket(socket.AF_UNIX) as listener:
    pid_file.with_suffix(".sock").unlink()
    listener.bind(f"{pid_file.stem}.sock")
    listener.listen()
    database = sqlite3.connect(sys.argv[1])
    database.execute("BEGIN IMMEDIATE")
    print("stuck", flush=True)
    signal.alarm(60)
    signal.pause()
"""


def test_a_resident_stuck_with_the_store_locked_doubles_no_way(claude, user, resident):
    command = [sys.executable, "-c", STUCK_IN_A_TRANSACTION, user.store]
    with subprocess.Popen(command, cwd=user.home / "run", stdout=subprocess.PIPE) as stuck:
        assert stuck.stdout.readline() == b"stuck\n"
        assert claude.prompt("alpha").ways == ["t/a"]
        assert claude.prompt("alpha").ways == []


def test_a_resident_without_its_socket_is_replaced(claude, user, resident):
    next((user.home / "run").glob("*.sock")).unlink()
    assert claude.prompt("alpha").ways == ["t/a"]
    assert processes.running() not in ([], [resident])


def test_no_resident_starts_in_a_folder_that_others_can_enter(claude, user):
    user.write_way("t/a", "pattern: alpha")
    (user.home / "run").mkdir(mode=0o755)
    assert claude.prompt("alpha").ways == ["t/a"]
    assert not processes.running()
    assert "is not private" in ways("status").stdout


def test_a_slow_macro_holds_up_no_other_conversation(claude, user, resident):
    blocking_macro(user)
    with ThreadPoolExecutor() as threads:
        slow = threads.submit(claude.edit, "slow")
        eventually(lambda: list(user.project.glob("waiting.*")))
        assert Claude(user, session="other").prompt("alpha").ways == ["t/a"]
        assert not slow.done()
        write(user.project / "go", "")
    assert slow.result().ways == ["t/slow"]


def test_it_takes_the_project_from_each_request(claude, user, resident, tmp_path):
    write_way(tmp_path / "other/.claude/ways", "t/a", "pattern: alpha", "[[the other's]]")
    other = Claude(user, session="other")
    other.project = tmp_path / "other"
    assert (other.prompt("alpha").ways, claude.prompt("alpha").ways) == (["the other's"], ["t/a"])
    assert processes.running() == [resident]


def test_it_notices_edited_ways_settings_and_bundles(user, bundle, tmp_path, monkeypatch):
    def shown():
        sessions.append(Claude(user, session=f"s{len(sessions)}"))
        return sessions[-1].prompt("alpha").ways

    sessions = []
    monkeypatch.delenv("WAYS_BUNDLE")
    ways("install", bundle)
    user.write_way("t/a", "pattern: alpha", "[[old]]")
    assert shown() == ["old"]
    started = processes.running()
    user.write_way("t/a", "pattern: alpha", "[[new]]")
    assert shown() == ["new"]

    switched_off = copy_bundle(bundle, tmp_path / "off")
    edit_manifest(switched_off, lambda manifest: manifest["runtime"].update(disabled_domains=["t"]))
    assert processes.running() == started
    ways("install", switched_off)
    assert shown() == []
    user.configure("disabled_domains: [web]")
    assert shown() == ["new"]


def test_it_exits_when_idle(claude, user):
    user.configure("idle_seconds: 2")
    claude.start()
    assert processes.running()
    eventually(lambda: not processes.running())


@pytest.mark.parametrize("command", ["stop", "uninstall"])
def test_status_shows_it_and_a_command_ends_it(resident, command):
    assert ways_json("status")["resident"]["pids"] == [resident]
    ways(command)
    assert not processes.running()


def test_it_opens_no_network_socket_and_writes_only_in_its_home(claude, user, tmp_path):
    elsewhere = tmp_path / "elsewhere"
    elsewhere.mkdir()
    claude.environment = {"HOME": str(elsewhere), "ANTHROPIC_API_KEY": "exported"}
    claude.start()
    user.write_way("t/bread", BAKING)
    assert claude.prompt(ABOUT_BAKING).ways == ["t/bread"]
    [pid] = processes.running()
    assert psutil.Process(pid).net_connections("inet") == []
    assert list(elsewhere.iterdir()) == []


def test_an_exception_in_one_of_its_threads_is_logged(claude, resident, monkeypatch):
    monkeypatch.chdir(processes.run_folder())
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(next(processes.run_folder().glob("*.sock")).name)
        connection.sendall(marshal.dumps("not a call"))
        connection.shutdown(socket.SHUT_WR)
        eventually(lambda: "the resident crashed: ValueError" in ways("status").stdout)
