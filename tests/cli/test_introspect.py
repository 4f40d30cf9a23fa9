"""On the events that the real hook wrote."""

import pytest

from support.files import ABOUT_BAKING, BAKING, BAKING_BODY, read_rows, write, write_rows
from support.judge import judge_server
from support.programs import ways, ways_json

BIKES = "description: repairing a bicycle\nvocabulary: bicycle bike chain tyre puncture brakes"
OFFER = "Shall I explain how to patch the puncture in your bicycle tyre?"


@pytest.fixture
def history(claude, user):
    user.write_way("t/bread", f"{BAKING}\npattern: starter", BAKING_BODY * 5)
    user.write_way("t/bikes", BIKES, "Patch the punctured bicycle tyre.")
    user.write_way("t/broad", "commands: .")
    user.write_way("t/pulled", "pattern: never")
    user.write_way("t/pulled", "files: x", "## check\nSure?", "pulled.check.md")
    user.write_way("t/quiet", "trigger: session-start\nmacro: append", "")
    write(user.ways / "t/quiet/macro.sh", "true")
    user.write_way("t/unused", "pattern: never")
    with judge_server() as judge:
        judge.other_settings = "fire_rule: reference"
        judge.wait_until_heeded(claude, user, ABOUT_BAKING)
        judge.switch_on(user, mode="off")
        claude.start()
        claude.prompt("the car's battery and starter motor need a mechanic")
        judge.switch_on(user, mode="shadow")
        judge.verdicts = {"t/bread": ("yes", 0.9)}
        claude.prompt(ABOUT_BAKING)
        judge.switch_on(user, mode="off")
    claude.stop(OFFER)
    claude.prompt("yes, go ahead")
    for command in ("ls", "pwd", "date"):
        claude.bash(command)
    claude.edit("x")


def test_fires_lists_the_semantic_ones_lowest_first(history):
    low, high = ways_json("introspect", "fires")["fires"]
    assert (low["way"], low["won_chunk"]) == ("t/bikes", OFFER)
    assert low["trigger_channel"] == "semantic:late-interaction:en"
    assert (high["way"], high["surface"]) == ("t/bread", ABOUT_BAKING)
    assert ways_json("introspect", "fires", "--max-score", low["score"])["fires"] == [low]
    assert "semantic:embedding:en" in ways("introspect", "fires").stdout
    assert "no semantic fires" in ways("introspect", "fires", "--max-score", 0).stdout


def test_dump_shows_each_turn_with_what_was_held_back(history):
    def named(turn, group):
        return [(event["way"], event.get("trigger_channel")) for event in turn[group]]

    _, first, second, third = ways_json("introspect", "dump")["turns"]
    assert first["gated"][0]["matched"] == "starter"
    assert (
        named(second, "fires") == named(second, "judged") == [("t/bread", "semantic:embedding:en")]
    )
    assert named(third, "fires")[1:] == [("t/broad", "bash"), ("t/pulled", "check-pull")]
    assert named(third, "suppressed").count(("t/broad", "bash")) == 2
    assert "check_fired" in ways("introspect", "dump", "--table").stdout


def test_the_default_session_is_the_latest_in_this_project(history, claude, tmp_path):
    claude.session = "later"
    claude.prompt("hello")
    claude.session, claude.project = "elsewhere", tmp_path
    claude.prompt("hello")
    assert ways_json("introspect", "dump")["session"] == "later"
    assert ways_json("introspect", "fires", "--session", "session-1")["fires"]


def test_the_audit_asks_each_channel_its_own_question(history):
    audit = ways_json("introspect", "audit")
    verdicts = {row["way"]: row["verdict"] for row in audit["semantic"]}
    assert verdicts == {"t/bread": "relevant", "t/bikes": "unjudged"}
    broad = audit["patterns"][0]
    assert (broad["way"], broad["too_broad"]) == ("t/broad", True)
    assert broad["examples"] == ["ls", "pwd", "date"]
    assert {row["way"]: row["macro"] for row in audit["state"]}["t/quiet"] == "stayed silent"
    assert audit["check_pulls"][0]["verdict"].startswith("unconfirmed")
    assert audit["costliest"][0]["way"] == "t/bread"
    assert audit["never_fired"] == ["t/quiet", "t/unused"]
    assert "is the pattern too broad?" in ways("introspect", "audit").stdout


def test_exported_turns_load_once_they_are_labelled(history, tmp_path):
    export = tmp_path / "doubtful.jsonl"
    ways("introspect", "audit", "--export", export)
    turns = read_rows(export)
    assert {"prompt": "yes, go ahead", "response": OFFER, "doubtful": ["t/bikes"]} in turns
    assert "the row has no `expect`" in ways("evaluate", export, status=1).stderr

    write_rows(export, *({**turn, "expect": []} for turn in turns))
    assert ways_json("evaluate", export)["turns"] == len(turns)
    assert "may hold labels" in ways("introspect", "audit", "--export", export, status=2).stderr


@pytest.mark.parametrize("command", ["fires", "dump", "audit"])
def test_with_nothing_logged_there_is_a_helpful_line_and_valid_json(user, command):
    assert "Nothing is logged" in ways("introspect", command).output
    assert not any(ways_json("introspect", command).values())
    assert not user.store.exists()


def test_a_high_probability_confirms_nothing(claude, user, tmp_path):
    user.configure("fire_rule: fitted")
    user.write_way("t/bread", BAKING)
    assert claude.prompt(ABOUT_BAKING).ways == ["t/bread"]
    audit = ways_json("introspect", "audit", "--export", tmp_path / "doubtful.jsonl")
    assert [fire["verdict"] for fire in audit["semantic"]] == ["unjudged"]
    assert read_rows(tmp_path / "doubtful.jsonl")[0]["doubtful"] == ["t/bread"]


def test_dump_shows_a_way_that_the_model_never_got(claude, user):
    user.write_way("t/lost", "commands: ^touch")
    claude.start()
    assert claude.bash("touch x", tool_use_id="refused").ways == ["t/lost"]
    result = {"type": "tool_result", "tool_use_id": "refused", "is_error": True}
    claude.append({"type": "user", "message": {"content": [result]}})
    claude.prompt("not that")
    turns = ways_json("introspect", "dump")["turns"]
    held_back = [(event["event"], event["way"]) for turn in turns for event in turn["suppressed"]]
    assert ("way_lost", "t/lost") in held_back
