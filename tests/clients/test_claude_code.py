"""Claude Code drops, erases and copies guidance in ways of its own."""

import json
import os

import pytest

from support.clients.model import markers
from support.clients.programs import ClaudeCode
from support.clients.terminal import ENTER, ERASE_LINE, ESCAPE, UP, on_a_terminal
from support.files import ABOUT_BAKING, write
from support.programs import REPOSITORY, eventually, ways, ways_json


@pytest.fixture
def client(start):
    return start("claude")


def add_hook(user, event, command):
    group = {"hooks": [{"type": "command", "command": command}]}
    write(user.project / ".claude/settings.json", json.dumps({"hooks": {event: [group]}}))


def turn(terminal, model, prompt):
    before = len(model.sent_to())
    model.last_words = f"Reply number {before}."
    terminal.send(prompt)
    terminal.wait_for(model.last_words)
    return model.sent_to()[-1]


def test_a_way_for_a_refused_call_can_fire_again(client, model):
    with on_a_terminal(client) as terminal:
        client.plan("main", client.shell("touch a"))
        terminal.send("make a file")
        terminal.answer(ESCAPE)
        client.plan("main", client.shell("touch b"))
        terminal.send("another name then")
        terminal.answer(ENTER)
        terminal.wait_for(model.last_words)
    assert markers(model.sent_to()[-1])["touch"] == 1


def test_a_way_that_was_rewound_can_fire_again(client, model):
    with on_a_terminal(client) as terminal:
        turn(terminal, model, "hello")
        assert markers(turn(terminal, model, ABOUT_BAKING))["bread"] == 1
        terminal.send("/rewind")
        terminal.wait_for("current")
        terminal.press(UP, ENTER)
        terminal.wait_for("Restore")
        terminal.press(ENTER)
        # The rewound prompt is put back in the input line.
        terminal.wait_for("sourdough")
        terminal.press(ERASE_LINE)
        assert ABOUT_BAKING not in turn(terminal, model, "something else")
        assert markers(turn(terminal, model, f"so, {ABOUT_BAKING}")) == {"core": 1, "bread": 1}


def test_a_way_for_a_message_that_was_taken_back_can_fire_again(client, model, user):
    with on_a_terminal(client, "--allowedTools=Bash") as terminal:
        client.plan("main", client.shell("echo > began; until [ -e go ]; do sleep 0.1; done"))
        terminal.send("wait a moment")
        eventually((user.project / "began").exists)
        terminal.send(ABOUT_BAKING)
        terminal.wait_for("queued")
        terminal.press(UP, ERASE_LINE)
        write(user.project / "go", "")
        terminal.wait_for(model.last_words)
        assert not markers(model.sent_to()[-1])["bread"]
        assert markers(turn(terminal, model, f"so, {ABOUT_BAKING}"))["bread"] == 1


def test_a_way_for_a_prompt_that_another_hook_blocked_can_fire_again(client, user):
    add_hook(user, "UserPromptSubmit", "if grep -q forbidden; then echo no >&2; exit 2; fi")
    client.say("hello")
    client.run(*client.arguments(f"{ABOUT_BAKING}, forbidden", resume=True))
    assert user.events("way_fired")[-1]["way"] == "t/bread"
    assert markers(client.say(ABOUT_BAKING, resume=True))["bread"] == 1


def test_a_denied_subagent_leaves_nothing_to_the_next(client, user, model):
    add_hook(user, "PreToolUse", "if grep -q alpha; then echo no >&2; exit 2; fi")
    client.say("hello", client.delegate("Look into alpha."), client.delegate("Look into beta."))
    assert not model.sent_to("Look into alpha.")
    assert markers(model.sent_to("Look into beta.")[0]) == {"beta": 1}


def test_a_subagents_type_may_be_spelled_in_another_case(client, model):
    client.say("hello", client.delegate("Look into alpha.", subagent_type="General-Purpose"))
    assert markers(model.sent_to("Look into alpha.")[0]) == {"alpha": 1}


def test_the_project_is_the_repository_when_the_client_starts_in_a_subfolder(client, user):
    write(user.project_ways / "t/own/own.md", "---\npattern: loaf\n---\n[[own]]")
    write(user.project / ".claude/ways.yaml", "ways: {t/bread: false}")
    client.folder = write(user.project / "src/app.py", "").parent
    assert markers(client.say(ABOUT_BAKING)) == {"core": 1, "own": 1}


def test_a_fork_does_not_repeat_the_ways_that_it_inherits(client):
    client.say(ABOUT_BAKING)
    sent = client.say(f"so, {ABOUT_BAKING}", resume=True, options=["--fork-session"])
    assert markers(sent) == {"core": 1, "bread": 1}


def test_status_says_that_nothing_will_fire_when_all_hooks_are_disabled(client, user):
    write(user.project / ".claude/settings.json", '{"disableAllHooks": true}')
    assert not markers(client.say(ABOUT_BAKING))
    assert "`disableAllHooks`, so nothing will fire" in ways("status", status=1).stdout


def test_the_plugin_serves_alone_and_beside_the_settings_hooks_a_way_arrives_once(
    real_clients, carried_bundle, library, user, model
):
    client = ClaudeCode(user, model)
    client.exported = {"WAYS_HOME": os.environ["WAYS_HOME"]}
    client.run("plugin", "marketplace", "add", str(REPOSITORY))
    client.run("plugin", "install", "ways@ways-runtime")
    ways("install", carried_bundle, "--no-hooks")
    assert ways_json("status")["hooks"] == ["the plugin"]
    expected = {"core": 1, "bread": 1, "touch": 1, "check": 1}
    assert markers(client.say(ABOUT_BAKING, client.shell("touch a"))) == expected
    ways("install", "--host", "claude")
    assert markers(client.say(ABOUT_BAKING, client.shell("touch b"))) == expected
