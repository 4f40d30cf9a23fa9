"""Other tools' guidance, read where it lies."""

import json

import pytest

from support.files import ABOUT_BAKING, read_rows, write, write_skill
from support.programs import ways, ways_json

BREAD = "description: Bakes sourdough bread. Use when a loaf must proof. Do not use for cakes."


@pytest.fixture(autouse=True)
def reading(claude, user, own_home):
    settings = "fire_rule: fitted\ncore_ways: false\nread: skills, claude-rules, cursor, copilot"
    write(user.home / "config.yaml", settings)


@pytest.fixture
def skill(user):
    return write_skill(user.project / ".claude/skills/bread", BREAD, "BODY !`touch ran`")


def test_a_skill_fires_as_a_pointer_and_nothing_in_it_runs(claude, user, skill):
    pointer = claude.prompt(ABOUT_BAKING).context
    assert "Bakes sourdough bread." in pointer
    assert f"load `bread` with the Skill tool. It lies at {skill}" in pointer
    assert "BODY" not in pointer
    assert not (user.project / "ran").exists()
    assert user.events("way_fired")[0]["way"] == "skills/bread"


def test_a_skill_that_the_host_does_not_list_is_to_be_read(claude, own_home):
    path = write_skill(own_home / ".agents/skills/bread", BREAD)
    assert f"read {path} and follow it" in claude.prompt(ABOUT_BAKING).context


def test_an_enabled_plugins_skill_has_the_plugins_name(claude, user, tmp_path):
    write_skill(tmp_path / "kitchen/skills/bread", BREAD)
    installed = {"plugins": {"kitchen@market": [{"installPath": str(tmp_path / "kitchen")}]}}
    write(user.claude / "plugins/installed_plugins.json", json.dumps(installed))
    assert claude.prompt(ABOUT_BAKING).context == ""
    write(user.claude_settings, '{"enabledPlugins": {"kitchen@market": true}}')
    assert "load `kitchen:bread`" in claude.prompt(ABOUT_BAKING).context


@pytest.mark.parametrize("by", ["settings", "policy"])
def test_a_skill_that_is_hidden_later_stops_firing(claude, user, skill, by):
    claude.start()
    if by == "settings":
        write(user.claude_settings, '{"skillOverrides": {"bread": "user-invocable-only"}}')
    else:
        write(skill.parent / "agents/openai.yaml", "policy: {allow_implicit_invocation: false}")
    assert claude.prompt(ABOUT_BAKING).context == ""


@pytest.mark.parametrize("by", ["tool", "read", "command", "typing", "transcript"])
def test_a_loaded_skill_is_not_pointed_at_until_a_compaction(claude, skill, by):
    call = {"type": "tool_use", "name": "Skill", "input": {"skill": "bread"}}
    {
        "tool": lambda: claude.tool("Skill", {"skill": "bread"}),
        "read": lambda: claude.tool("Read", {"file_path": str(skill)}),
        "command": lambda: claude.bash(f"cat {skill}"),
        "typing": lambda: claude.prompt("/bread"),
        "transcript": lambda: claude.append({"type": "assistant", "message": {"content": [call]}}),
    }[by]()
    assert claude.prompt(ABOUT_BAKING).context == ""
    claude.compact()
    assert "`bread`" in claude.prompt(ABOUT_BAKING).context


def test_rules_arrive_as_their_tools_would_give_them_but_for_the_hosts_own(claude, user):
    files = {
        ".cursorrules": "[[older]]",
        ".cursor/rules/named.mdc": "---\nalwaysApply: false\n---\n[[named]]",
        ".github/copilot-instructions.md": "[[copilot]]",
        ".github/instructions/go.instructions.md": "---\napplyTo: '**/*.go'\n---\n[[go]]",
        ".claude/rules/own.md": "[[own]]",
        ".claude/rules/go.md": "---\npaths: ['**/*.go']\n---\n[[own-go]]",
    }
    assert claude.start().ways == []
    for name, text in files.items():
        write(user.project / name, text)
    assert sorted(claude.start().ways) == ["copilot", "older"]
    assert claude.edit("cmd/main.go").ways == ["go"]
    assert claude.prompt("it is named so").ways == []
    assert claude.prompt("follow @named here").ways == ["named"]


def test_only_the_names_of_skills_are_stored(claude, user, skill):
    write(user.project / ".claude/ways.yaml", "store_prompts: false")
    claude.prompt("use $zebra with /bread")
    assert not any(b"zebra" in path.read_bytes() for path in user.store.parent.iterdir())


def test_a_way_of_the_same_id_wins(claude, user, skill):
    user.write_way("skills/bread", "pattern: loaf")
    assert claude.prompt(ABOUT_BAKING).context == "[[skills/bread]]"


def test_status_says_what_it_found_and_how_to_read_it(user, skill):
    write(user.home / "config.yaml", "")
    write(user.project / ".cursor/rules/a.mdc", "Text.")
    assert ways_json("status")["not_read"] == {"cursor": 1}
    assert "`read: [docs, skills, cursor]`" in ways("status").stdout
    assert "skills/bread" in ways_json("match", ABOUT_BAKING)["fired"]


def test_teaching_a_skill_leaves_its_folder_alone(user, skill):
    ways("teach", "skills/bread", "it came out like a brick")
    assert list(skill.parent.iterdir()) == [skill]
    assert read_rows(user.project_ways / "skills/bread/SKILL.examples.jsonl")
    assert ways_json("match", "it came out like a brick")["fired"] == ["skills/bread"]


def test_check_takes_a_folder_of_skills(skill):
    write(skill.with_name("SKILL.golden.jsonl"), json.dumps({"prompt": ABOUT_BAKING}))
    [score] = ways_json("check", skill.parents[1])["ways"]
    assert (score["way"], score["fired"]) == ("bread", 1)
