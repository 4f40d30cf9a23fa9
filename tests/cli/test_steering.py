"""Notices, corrections, the `/ways` command, and the commands that predict the hook."""

import json
import tomllib

import pytest

from support.claude import Claude
from support.files import ABOUT_BAKING, BAKING, BAKING_BODY, read_rows, write, write_rows, write_way
from support.programs import git, ways, ways_json
from ways_runtime import Matcher, registry

COMPLAINT = "why on earth are you telling me about that again"


@pytest.fixture
def bread(claude, user):
    return user.write_way("t/bread", BAKING, BAKING_BODY)


def test_a_notice_names_what_arrived_and_nothing_else_says_anything(claude, user, bread):
    assert claude.prompt(ABOUT_BAKING).notice == "ways: added t/bread"
    assert claude.prompt(ABOUT_BAKING).json == {}
    user.configure("notices: false")
    reply = Claude(user, session="other").prompt(ABOUT_BAKING)
    assert (reply.context, reply.notice) == (BAKING_BODY, "")


def test_the_first_prompt_in_another_language_names_the_command_once(claude):
    german = "Kannst du bitte die Abfrage schneller machen, sie ist noch zu langsam"
    assert claude.prompt("make the query faster").notice == ""
    assert "`ways install --language de`" in claude.prompt(german).notice
    assert claude.prompt(german).notice == ""
    assert "ways install --language de" in ways("status").stdout


def test_last_with_not_takes_the_prompt_that_fired_and_not_the_complaint(claude, bread):
    claude.prompt(ABOUT_BAKING)
    claude.prompt(COMPLAINT)
    ways("teach", "bread", "--last", "--not", "--yes")
    examples = read_rows(bread.with_name("bread.examples.jsonl"))
    assert examples == [{"prompt": ABOUT_BAKING, "fires": False}]
    [record] = ways_json("introspect", "audit")["guidance"]
    assert (record["fires"], record["corrections"]) == (1, 1)


def test_last_with_not_refuses_what_no_prompt_brought(claude, user):
    user.write_way("t/bread", f"{BAKING}\ncommands: ^bake")
    claude.prompt(COMPLAINT)
    assert "has not fired" in ways("teach", "bread", "--last", "--not", status=1).output
    claude.bash("bake")
    assert "not by a prompt" in ways("teach", "bread", "--last", "--not", status=1).output


def test_teaching_says_when_a_regex_would_still_fire(claude, user):
    user.write_way("t/bread", f"{BAKING}\npattern: starter\npattern_strict: true")
    printed = ways("teach", "bread", "fix the starter motor", "--not").stdout
    assert 'still fires on "starter"' in printed


def test_a_correction_for_the_project_reaches_a_teammate(bundle, user, tmp_path, monkeypatch):
    prompt = "wrap this up for the changelog bot"
    ways("teach", "git/commits", prompt, "--project")
    monkeypatch.setenv("WAYS_HOME", str(tmp_path / "teammate"))
    assert "git/commits" in ways_json("match", prompt)["fired"]


def test_a_brief_with_no_way_covers_all_that_lack_examples(bundle, user):
    for name in ("a", "b"):
        write_way(user.project_ways, name, BAKING)
    ways("teach", "b", "it came out like a brick")
    brief = ways("teach", "--brief").stdout
    assert str(user.project_ways / "a/a.examples.jsonl") in brief
    assert brief.count("\n## `") == 1


def test_the_ways_command_itself_brings_nothing_and_is_not_the_last_prompt(claude, bread):
    claude.prompt("it came out like a brick")
    assert claude.prompt(f"/ways teach {ABOUT_BAKING}").context == ""
    assert "prompt: it came out like a brick" in ways("teach", "bread", "--last", "--yes").stdout


def test_asking_to_stop_seeing_guidance_leads_to_a_mute(bundle, user):
    assert "`ways mute WAY`" in Claude(user).prompt("stop showing me that").context


@pytest.mark.parametrize("host", registry.HOSTS)
def test_install_adds_the_command_and_uninstall_removes_it(own_home, carried_bundle, user, host):
    printed = ways("install", carried_bundle, "--host", host).stdout
    command = own_home / printed.partition("/ways command in ")[2].partition(".\n")[0]
    text = command.read_text()
    assert "mute ID" in (tomllib.loads(text)["prompt"] if command.suffix == ".toml" else text)
    assert not ways_json("list", "skills/")
    ways("uninstall")
    assert not command.exists()


def test_a_command_of_the_users_own_is_left_alone(carried_bundle, user):
    own = write(user.claude / "commands/ways.md", "Mine.")
    ways("install", carried_bundle)
    ways("uninstall")
    assert own.read_text() == "Mine."


@pytest.mark.parametrize("settings", ["", "fire_probability: 0.97", "fire_rule: reference"])
def test_check_match_the_api_and_the_hook_decide_alike(bundle, user, settings):
    about = "description: deploying to production\nvocabulary: deploy ship release rollout canary"
    way = write_way(user.project_ways, "deploy", about, "[[deploy]] Deploy with `just ship`.")
    prompts = [
        "deploy this to production",
        "put it in front of customers",
        "roll out a canary",
        "hi",
    ]
    write_rows(way.with_name("deploy.golden.jsonl"), *({"prompt": p} for p in prompts))
    write(user.project / ".claude/ways.yaml", settings)
    by_match = [p for p in prompts if "deploy" in ways_json("match", p)["fired"]]
    assert [p for p in prompts if "deploy" in Matcher().match(p).fired] == by_match
    assert [p for p in prompts if "deploy" in Claude(user, session=p).prompt(p).ways] == by_match
    checked = json.loads(ways("check", "--json", status=int(len(by_match) < 2)).stdout)
    missed = [f["prompt"] for f in checked["failures"] if f["way"] == "deploy"]
    assert missed == [prompt for prompt in prompts if prompt not in by_match]


def test_check_fails_on_a_projects_pin_and_on_a_quiet_prompt_that_fires(bundle, user):
    write_way(user.project_ways, "bread", BAKING, BAKING_BODY)
    ways("check")
    pin = {"prompt": ABOUT_BAKING, "expect": [], "forbid": ["bread"]}
    pins = write_rows(user.project_ways / "pins.jsonl", pin)
    assert "`bread` is forbidden but fired" in ways("check", status=1).stdout
    pins.unlink()
    write_rows(user.project_ways / "golden-none.jsonl", {"prompt": "write the commit message"})
    assert "golden-none.jsonl:1 should bring nothing" in ways("check", status=1).stdout


def test_a_team_with_no_ways_of_its_own_can_pin_the_starter(bundle, user):
    pin = {"prompt": "we cannot commit to that date", "expect": [], "forbid": ["git/commits"]}
    write_rows(user.project_ways / "pins.jsonl", pin)
    assert "It passes" in ways("check").stdout


def test_diff_sees_what_a_new_way_takes_from_the_starter(bundle, user):
    git("init", "--quiet")
    git("commit", "--quiet", "--allow-empty", "--message", "Start")
    about = "description: writing a commit message\nvocabulary: commit message subject ticket"
    way = write_way(user.project_ways, "ours", about, "Start each commit message with the ticket.")
    write_rows(way.with_name("ours.golden.jsonl"), {"prompt": "write the commit message for this"})
    [change] = ways_json("diff")["decisions"]
    assert (change["gained"], change["lost"]) == (["ours"], ["git/commits"])


def test_the_audit_gives_costs_mutes_and_three_steps(claude, user, bread):
    for session in ("one", "two"):
        Claude(user, session=session).prompt(ABOUT_BAKING)
    audit = ways_json("introspect", "audit")
    assert [row["characters"] for row in audit["conversations"]] == [len(BAKING_BODY)] * 2
    assert [step["command"] for step in audit["next_steps"]][:2] == [
        "ways teach --brief",
        "ways show t/bread",
    ]
    assert {row["verdict"] for row in audit["semantic"]} == {"unjudged"}
    ways("mute", "bread")
    [record] = ways_json("introspect", "audit", "--since", "1d")["guidance"]
    assert (record["fires"], record["mutes"], record["muted"]) == (2, 1, True)
    markdown = ways("introspect", "audit", "--markdown").stdout
    assert "| t/bread |" in markdown
    assert "sourdough" not in markdown
    user.age("events", 2 * 86_400)
    assert ways_json("introspect", "audit", "--since", "1d")["conversations"] == []


@pytest.mark.parametrize(
    ("refire", "shown"), [("", [0, 2, 6, 13]), ("refire: normal", [0, 2, 4, 6])]
)
def test_a_way_that_keeps_returning_waits_twice_as_long(claude, user, refire, shown):
    user.configure("context_window: 100000")
    user.write_way("t/a", f"commands: ^a\n{refire}")
    steps = []
    for step in range(14):
        claude.says("Working.", 1000 + 9000 * step)
        steps += [step] * len(claude.bash("a").ways)
    assert steps[:4] == shown
