"""What is stored, what is sent, and that what is erased is gone."""

import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from support.files import ABOUT_BAKING, BAKING, write
from support.judge import judge_server
from support.programs import eventually, ways, ways_json

# It is joined at run time, so that no scanner takes this file for a leak.
BODY = "Zx9" + "q7Lm2Vt4" * 4


def stored(user):
    return b"".join(path.read_bytes() for path in user.store.parent.iterdir())


def test_no_secret_is_stored_or_sent_though_a_regex_still_sees_it(claude, user):
    user.write_way("t/a", "pattern: ghp_\\w+\ncommands: PASSWORD=\\w+\nrefire: 0")
    with judge_server() as judge:
        judge.switch_on(user, mode="shadow")
        claude.stop(f"Your api_key: {BODY}")

        def is_judged():
            claude.session += "+"
            judge.switch_on(user, mode="shadow")
            assert claude.prompt(f"why does ghp_{BODY} fail").ways == ["t/a"]
            return judge.requests

        eventually(is_judged, seconds=60)
    claude.session = "another"
    assert claude.bash(f"PASSWORD={BODY} ./deploy").ways == ["t/a"]
    assert judge.questions[0]["prompt"] == "why does [secret] fail"
    assert BODY.encode() not in stored(user)


def test_text_past_its_retention_is_in_no_file(claude, user):
    claude.prompt("an old zebra")
    claude.stop("an old zebra")
    assert b"zebra" in stored(user)
    user.age("events", seconds=31 * 86_400)
    user.age("agents", seconds=31 * 86_400, column="seen_at")
    claude.session = "another"
    claude.prompt("hello")
    assert b"zebra" not in stored(user)


def test_with_store_prompts_off_no_text_is_kept_and_the_response_still_counts(claude, user):
    user.write_way("t/bread", BAKING)
    user.write_way("t/zebra", "commands: zebra\\w+")
    write(user.project / ".claude/ways.yaml", "store_prompts: false")
    claude.says(ABOUT_BAKING, tokens=10)
    claude.stop(ABOUT_BAKING)
    assert claude.prompt("yes please").ways == ["t/bread"]
    assert claude.bash("zebrafish").ways == ["t/zebra"]
    assert not any(word in stored(user) for word in (b"sourdough", b"please", b"zebrafish"))
    for command in ("fires", "dump", "audit"):
        ways("introspect", command)


def test_forget_erases_one_session_or_all(claude, user):
    for claude.session in ("zebra", "okapi"):
        claude.prompt(f"about a {claude.session}")
    ways("introspect", "forget", status=2)
    ways("introspect", "forget", "--session", "typo", status=1)
    ways("introspect", "forget", "--session", "zebra")
    assert (b"zebra" in stored(user), b"okapi" in stored(user)) == (False, True)
    ways("introspect", "forget", "--all")
    assert b"okapi" not in stored(user)


@pytest.mark.parametrize(
    "slip",
    [
        "gate: off",
        "gate.mod: off",
        "gaet: {mode: off}",
        "gate:\n  base-url: http://localhost:1",
        "gate:\n  base_url:",
        "gate:\nmode: off",
        "gate: {mode: off}\ngate: {engine: anthropic}",
        None,
    ],
)
def test_a_slip_in_the_judges_settings_turns_it_off_and_the_next_start_says_why(claude, user, slip):
    write(user.home / "keys/anthropic", "key")
    user.configure(slip)
    if slip is None:
        (user.home / "config.yaml").unlink()
        (user.home / "config.yaml").symlink_to("gone")
    assert "the judge is off, and nothing is sent, because of" in claude.start().notice
    assert ways_json("status", status=1)["gate"]["mode"] == "off"


def test_an_unknown_setting_on_another_subject_leaves_the_judge_on(claude, user):
    write(user.home / "keys/anthropic", "key")
    user.configure("colour: always\ngate: {base_url: 'http://127.0.0.1:9'}")
    assert ways_json("status")["gate"]["mode"] == "enforce"


def test_a_misspelt_key_in_a_batch_is_named(bundle, tmp_path):
    batch = write(tmp_path / "batch.jsonl", '{"prompt": "yes", "respones": "Shall I?"}')
    assert "rename `respones` to `response`" in ways("match", "--batch", batch).stderr


@pytest.mark.parametrize("file", ["home/config.yaml", "project/.claude/ways.yaml"])
@pytest.mark.parametrize(
    "text",
    [
        "store_prompts: false\nways:\n\ta: false",
        "store_prompts: false\nnote: a: b",
        "store-prompts: false",
        "store_prompt: false",
        "store_prompts: flase",
        "store_prompts:",
        "privacy: {store_prompts: false}",
        "ways:\n  t/*: true\n  store_prompts: false",
        "store_prompts: false\nstore_prompts: true",
    ],
)
def test_a_slip_stores_no_text_and_the_next_start_says_why(claude, user, tmp_path, file, text):
    write(tmp_path / file, text)
    assert "no text is stored, because of" in claude.start().notice
    claude.prompt("a private zebra")
    assert b"zebra" not in stored(user)


def test_nothing_expires_until_the_settings_read_cleanly(claude, user):
    claude.prompt("an old zebra")
    user.age("events", seconds=100 * 86_400)
    user.configure("retention_days: 365\n\tlanguage: en")
    claude.start()
    claude.prompt("hello")
    assert b"zebra" in stored(user)
    user.configure("retention_days: 50")
    claude.prompt("hello")
    assert b"zebra" not in stored(user)


def test_text_expires_while_guidance_is_switched_off(claude, user):
    claude.prompt("an old zebra")
    user.age("events", seconds=31 * 86_400)
    aside = write(user.store.with_name("store.sqlite.corrupt-1"), "an older zebra")
    os.utime(aside, (0, 0))
    user.configure("enabled: false")
    claude.start()
    assert b"zebra" not in stored(user)


@pytest.mark.parametrize("which", [["--all"], ["--session", "session-1"]])
@pytest.mark.parametrize("damage", ["beside", "header", "page"])
@pytest.mark.processes
def test_forget_leaves_no_text_in_a_corrupt_store(claude, user, which, damage):
    claude.prompt("a private zebra")
    ways("stop")
    with closing(sqlite3.connect(user.store)) as database:
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    if damage == "beside":
        shutil.copy(user.store, f"{user.store}.corrupt-1")
    else:
        with user.store.open("r+b") as file:
            file.seek(0 if damage == "header" else 4096)
            file.write(b"\xff" * 100)
    assert b"zebra" in stored(user)
    assert "corrupt store" in ways("introspect", "forget", *which).stdout
    assert b"zebra" not in stored(user)


def test_a_secret_that_a_macro_prints_reaches_the_agent_and_not_the_store(claude, user):
    way = user.write_way("t/a", "pattern: alpha\nmacro: prepend")
    write(way.with_name("macro.sh"), f"echo TOKEN={BODY}")
    assert BODY in claude.prompt("alpha").context
    assert BODY.encode() not in stored(user)


@pytest.mark.parametrize("file", ["home/config.yml", "project/.claude/ways.yml"])
def test_a_settings_file_may_end_in_yml(claude, user, tmp_path, file):
    user.write_way("t/zebra", "pattern: zebra\npattern_strict: true")
    write(tmp_path / file, "store_prompts: false")
    assert claude.prompt("a private zebra crossing").ways == ["t/zebra"]
    assert b"private" not in stored(user)
