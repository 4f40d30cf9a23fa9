"""Other tools' guidance, and paused calls, in the real clients."""

import os
import shutil

import pytest

from support.clients.model import markers
from support.files import ABOUT_BAKING, write, write_skill
from support.programs import REPOSITORY, ways

SKILLS = sorted((REPOSITORY / "pipeline/ways_pipeline/practice/skills/ways").iterdir())[:85]
READING = "fire_rule: fitted\ncore_ways: false\nread: [skills, claude-rules, cursor]"
BREAD = "Bakes sourdough bread, from the starter to the proofed loaf."
FOR_THE_80TH = "make the tailwind config hold our design tokens and add a dark mode"


@pytest.mark.parametrize(("name", "home"), [("claude", ".claude"), ("codex", ".agents")])
def test_the_80th_of_85_skills_gets_its_pointer_to_the_model(start, user, name, home):
    client = start(name)
    write(user.home / "config.yaml", READING)
    for skill in SKILLS:
        shutil.copytree(skill, user.project / home / "skills" / skill.name)
    ways("match", "embed them now", env={**os.environ, "HOME": str(user.account)})
    sent = client.say(FOR_THE_80TH)
    assert sent.count("may apply here") == 1
    assert f"The skill `{SKILLS[79].name}` may apply here" in sent


@pytest.mark.parametrize(
    ("name", "home", "call"),
    [
        ("claude", ".claude", ("Skill", {"skill": "bread"})),
        ("gemini", ".gemini", ("activate_skill", {"name": "bread"})),
        ("opencode", ".opencode", ("skill", {"name": "bread"})),
    ],
)
def test_the_tool_that_a_pointer_names_loads_the_skill(start, user, name, home, call):
    client = start(name)
    write(user.home / "config.yaml", READING)
    write_skill(
        user.project / home / "skills/bread", f"name: bread\ndescription: {BREAD}", "[[body]]"
    )
    sent = client.say(ABOUT_BAKING, call)
    assert f"load `bread` with the {call[0]} tool" in sent
    assert markers(sent)["body"] == 1


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_an_edit_brings_each_matching_rule_once(start, user, name):
    client = start(name)
    write(user.home / "config.yaml", READING)
    write(user.project / ".cursor/rules/go.mdc", "---\nglobs: **/*.go\n---\n[[cursor]]")
    write(user.project / ".cursor/rules/py.mdc", "---\nglobs: **/*.py\n---\n[[other]]")
    write(user.project / ".claude/rules/go.md", "---\npaths: ['**/*.go']\n---\n[[claude]]")
    sent = client.say("hello", client.write("cmd/main.go"))
    assert markers(sent) == {"core": 1, "cursor": 1, "claude": 1}


def test_a_paused_call_is_refused_once_and_then_runs(client, user):
    user.write_way("t/pause", "commands: ^echo\naction: pause", "[[pause]]")
    call = client.shell("echo ran >> log")
    client.say("hello", call, call)
    after_first, after_second = client.model.sent_to()[-2:]
    assert markers(after_first)["pause"] == markers(after_second)["pause"] == 1
    assert (user.project / "log").read_text() == "ran\n"
