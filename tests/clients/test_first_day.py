"""What a new user gets in the real clients, and how they steer it."""

import json

import pytest

from support.clients.model import markers
from support.clients.programs import CLIENTS, INSTALLED
from support.documents import ABOUT_SNAPSHOTS, write_repository
from support.files import ABOUT_BAKING, BAKING, write, write_skill
from support.programs import ways

TOP_FILES = {"claude": "CLAUDE.md", "gemini": "GEMINI.md"}
BREAD = "description: Bakes sourdough bread, from the starter to the proofed loaf."
BIKES = "description: Repairs bicycles, from a flat tyre to a slipping chain."


@pytest.mark.parametrize("name", CLIENTS)
def test_a_repository_with_no_ways_brings_its_own_documents_and_repeats_none(
    real_clients, carried_bundle, user, model, name
):
    client = CLIENTS[name](user, model)
    write_repository(user.project, TOP_FILES.get(name, "AGENTS.md"))
    write(user.project / "billing/AGENTS.md", "[[billing]] Never update a ledger entry in place.")
    write(user.project / "billing/ledger.py", "entries = []")
    ways("install", "--host", client.name)
    prompt = f"{ABOUT_SNAPSHOTS}, and run just verify before you hand work back"
    client.say(prompt, client.read("billing/ledger.py"), client.shell("echo done"))
    assert model.last_body().count("just golden-refresh") == 1
    assert [markers(model.last_body())[file] for file in ("top", "billing")] == [1, 1]


def test_the_person_sees_a_notice_that_the_model_does_not_and_a_mute_holds(start, model):
    client = start("claude")
    output = client.run(
        *client.arguments(ABOUT_BAKING, False), "--output-format=stream-json", "--verbose"
    )
    assert "ways: added t/bread" in output
    assert markers(model.last_body())["bread"] == 1
    client.say("thanks", resume=True)
    assert not any("ways: added" in request.body for request in model.requests)
    ways("mute", "bread")
    assert not markers(client.say(ABOUT_BAKING))["bread"]


def test_the_ways_command_gives_the_agent_its_instructions_and_brings_no_way(start):
    sent = start("claude").say(f"/ways mute whatever came for {ABOUT_BAKING}")
    assert "mute ID" in sent
    assert "The user's words: mute whatever" in sent
    assert not markers(sent)["bread"]


def test_copilot_gets_guidance_once_through_claude_codes_project_hooks(start, user, model):
    start("claude", "--project")
    copilot = CLIENTS["copilot"](user, model)
    copilot.trust_project()
    assert markers(copilot.say(ABOUT_BAKING))["bread"] == 1
    ways("install", "--host", "copilot")
    assert markers(copilot.say(ABOUT_BAKING))["bread"] == 1
    assert {event["host"] for event in user.events("way_fired")} == {"copilot"}


def test_each_pointer_to_a_plugins_skill_names_one_that_claude_code_loads(start, user, tmp_path):
    client, market = start("claude"), tmp_path / "market"
    write(user.home / "config.yaml", "core_ways: false\nways: {'t/*': false}")
    write_skill(market / "kitchen/skills/setup", BREAD, "[[kitchen]]")
    write_skill(market / "garage/extra/setup", BIKES, "[[garage]]")
    write(market / "kitchen/.claude-plugin/plugin.json", '{"name": "kitchen"}')
    write(market / "garage/.claude-plugin/plugin.json", '{"name": "garage", "skills": ["./extra"]}')
    write_skill(market / "skills/tea", "description: Brews green tea in a teapot.", "[[top]]")
    write_skill(market / "skills/coffee", "description: Is not part of the plugin.")
    plugins = [{"name": name, "source": f"./{name}"} for name in ("kitchen", "garage")]
    plugins.append({"name": "top", "source": "./", "strict": False, "skills": ["./skills/tea"]})
    listing = {"name": "market", "owner": {"name": "test"}, "plugins": plugins}
    write(market / ".claude-plugin/marketplace.json", json.dumps(listing))
    client.run("plugin", "marketplace", "add", market)
    prompts = {
        "kitchen": ABOUT_BAKING,
        "garage": "repair my bicycle's flat tyre",
        "top": "brew green tea",
    }
    for plugin in prompts:
        client.run("plugin", "install", f"{plugin}@market")
    for plugin, prompt in prompts.items():
        name = client.say(prompt).partition("If it does, load `")[2].partition("`")[0]
        assert markers(client.say("load it", ("Skill", {"skill": name})))[plugin] == 1


@pytest.mark.parametrize("name", ["claude", "gemini", "copilot"])
def test_a_pointer_describes_the_namesake_that_the_client_loads(start, user, name):
    client = start(name)
    write(user.home / "config.yaml", "core_ways: false\nways: {'t/*': false}")
    personal = user.claude if name == "claude" else user.account / f".{name}"
    shared = user.project / (".github" if name == "copilot" else f".{name}")
    for folder, word in ((personal, "personal"), (shared, "shared")):
        write_skill(folder / "skills/bread", f"name: bread\n{BREAD} It is {word}.", f"[[{word}]]")
    call = {"claude": ("Skill", {"skill": "bread"}), "copilot": ("skill", {"skill": "bread"})}
    sent = client.say(ABOUT_BAKING, call.get(name, ("activate_skill", {"name": "bread"})))
    [loaded] = markers(sent).keys() & {"personal", "shared"}
    assert sent.count("may apply here") == 1
    assert f"It is {loaded}.\\n\\nIf it does" in sent


def test_claude_code_judges_with_its_own_login_and_its_choice_comes_with_a_tool_call(
    start, user, model
):
    client = start("claude")
    write(user.home / "config.yaml", "core_ways: false\ngate: {engine: claude}")
    user.write_way("t/bread", BAKING, "[[bread]]")
    client.exported["PATH"] = f"{INSTALLED}:{client.environment()['PATH']}"
    model.aside = json.dumps({"verdicts": [{"id": "t/bread", "answer": "yes", "confidence": 1}]})
    answered = user.project / "answered"
    model.on_aside = lambda request: "candidates" in request.text and answered.touch()
    waiting = client.shell("until [ -e answered ]; do sleep 0.1; done; sleep 3")
    client.say("my dinner guests arrive at six", waiting, client.shell("echo done"))
    assert [markers(sent)["bread"] for sent in model.sent_to()] in ([0, 1, 1], [0, 0, 1])
    [question] = [request for request in model.requests if "candidates" in request.text]
    assert "dinner guests" in question.text
    assert not markers(question.body)
