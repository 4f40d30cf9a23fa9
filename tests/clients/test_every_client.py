"""What the model is sent, in each of the real clients."""

import shutil
from collections import Counter

import pytest

from support.clients.model import markers
from support.clients.programs import CLIENTS
from support.files import ABOUT_BAKING, write
from support.programs import ways, ways_in_a_venv, ways_json

EACH_ONCE = Counter(["core", "bread", "touch", "notes"])


def whole_turn(client):
    calls = [client.shell("touch a"), client.write("notes.txt"), client.shell("touch b")]
    sent = client.say(ABOUT_BAKING, *calls)
    assert all((client.folder / name).exists() for name in ("a", "notes.txt", "b"))
    return sent


def ways_in(sent):
    shown = markers(sent)
    del shown["check"]
    return shown


def test_each_way_arrives_once_and_none_after_uninstall(client, user):
    sent = whole_turn(client)
    assert ways_in(sent) == EACH_ONCE
    assert markers(sent)["check"]
    assert {event["host"] for event in user.events("way_fired")} == {client.name}

    resumed = client.say(f"and {ABOUT_BAKING}", client.shell("touch c"), resume=True)
    assert ways_in(resumed) == EACH_ONCE
    assert resumed.count(ABOUT_BAKING) == 2

    ways("uninstall")
    (client.folder / "notes.txt").unlink()
    assert not markers(whole_turn(client))


@pytest.mark.parametrize("name", CLIENTS)
def test_a_deleted_venv_blocks_nothing(
    real_clients, carried_bundle, library, user, model, tmp_path, name
):
    client = CLIENTS[name](user, model)
    ways_in_a_venv(tmp_path / "My Tools", "install", carried_bundle, "--host", client.name)
    shutil.rmtree(tmp_path / "My Tools")
    assert not markers(whole_turn(client))


def test_a_way_returns_when_the_context_has_grown_but_not_for_the_system_prompt(client, user):
    write(user.home / "ways/t/bread/bread.md", "---\npattern: loaf\nrefire: 0.01\n---\n[[bread]]")
    client.model.tokens = 30_000
    client.say(ABOUT_BAKING)
    client.model.tokens = 60_000
    assert markers(client.say("the loaf again", resume=True))["bread"] == 1
    assert markers(client.say("the loaf once more", resume=True))["bread"] == 2


def test_the_last_response_counts_towards_the_next_prompt(client):
    client.model.last_words = "Shall I knead the sourdough, proof the loaf and bake the bread?"
    assert not markers(client.say("hello"))["bread"]
    assert markers(client.say("yes, do that", resume=True))["bread"] == 1


@pytest.mark.parametrize("name", CLIENTS)
def test_a_project_install_serves_a_client_that_starts_in_a_subfolder(start, user, name):
    write(user.project_ways / "t/own/own.md", "---\npattern: loaf\n---\n[[own]]")
    client = start(name, "--project")
    client.trust_project()
    if client.finds_settings_above:
        client.folder = write(user.project / "src/app.py", "").parent
    assert markers(client.say(ABOUT_BAKING)) == Counter(["core", "bread", "own"])


@pytest.mark.parametrize("name", ["claude", "codex", "opencode", "opencode2"])
def test_parallel_subagents_each_get_their_own_tasks_ways(start, model, name):
    client = start(name)
    tasks = {"alpha": "Look into alpha.", "beta": "Look into beta."}
    client.say("hello", [client.delegate(task) for task in tasks.values()], *client.waiting(2))
    for word, task in tasks.items():
        assert markers(model.sent_to(task)[0]) == {word: 1}
    assert markers(model.sent_to()[-1]) == {"core": 1}


def test_the_agents_first_words_bring_a_way_that_the_prompt_did_not(client):
    client.model.first_words = "I will feed the sourdough starter, then knead and bake the loaf."
    client.say("get the usual ready for breakfast", client.shell("sleep 1"), client.shell("true"))
    assert [markers(sent)["bread"] for sent in client.model.sent_to()[::2]] == [0, 1]


def test_a_way_returns_after_a_compaction(client):
    assert markers(client.say(ABOUT_BAKING))["bread"] == 1
    assert not markers(client.compact())["bread"]
    shown = markers(client.say(f"so, {ABOUT_BAKING}", resume=True))
    assert (shown["core"], shown["bread"]) == (1, 1)


def test_a_way_that_fills_the_room_arrives_whole(client, user):
    user.write_way("t/long", "pattern: long", "".join(f"[[{n}]] 発酵発酵\n" for n in range(3000)))
    numbers = sorted(int(marker) for marker in markers(client.say("long")) if marker.isdigit())
    if not numbers:
        # It did not fit beside the core way.
        sent = client.say("long again", resume=True)
        numbers = sorted(int(marker) for marker in markers(sent) if marker.isdigit())
    assert len(numbers) > 400
    assert numbers == list(range(len(numbers)))


@pytest.mark.parametrize("name", ["claude", "codex", "gemini", "copilot"])
def test_replay_finds_what_the_hooks_showed(start, user, name):
    client = start(name)
    whole_turn(client)
    replayed = ways_json("replay", *client.transcripts())
    times = {way: counts["times"] for way, counts in replayed["by_way"].items()}
    assert (times["t/bread"], times["t/notes"]) == (1, 1)
    assert times["t/touch"]
