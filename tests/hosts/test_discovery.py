"""Which skills and rules each client finds, what it calls them, and which it passes over."""

import json

import pytest

from support.files import ABOUT_BAKING, write, write_skill
from support.programs import git, ways, ways_json

BREAD = "description: Bakes sourdough bread, from the starter to the proofed loaf."
BIKES = "description: Repairs bicycles, from a flat tyre to a slipping chain."
ABOUT_BIKES = "repair the flat tyre and the chain of my bicycle"


@pytest.fixture(autouse=True)
def reading(claude, user, own_home):
    git("init", "--quiet")
    write(
        user.home / "config.yaml", "core_ways: false\nread: skills, claude-rules, cursor, copilot"
    )


def in_gemini(claude, prompt):
    claude.host = "gemini"
    return claude.send("BeforeAgent", prompt=prompt).context


def install_plugins(user, **copies):
    plugins = {f"{name}@market": listed for name, listed in copies.items()}
    write(user.claude / "plugins/installed_plugins.json", json.dumps({"plugins": plugins}))
    write(user.claude_settings, json.dumps({"enabledPlugins": dict.fromkeys(plugins, True)}))


def ids():
    return [row["id"] for row in ways_json("list") if row["id"] != "core.md"]


def test_a_nested_skill_is_for_work_in_its_folder(claude, user):
    write_skill(user.project / "apps/web/.claude/skills/bread", BREAD)
    assert claude.prompt(ABOUT_BAKING).context == ""
    claude.edit("apps/web/page.ts")
    assert "`bread` may apply" in claude.prompt(ABOUT_BAKING).context
    claude.session, claude.project = "started there", user.project / "apps/web"
    assert "load `bread`" in claude.prompt(ABOUT_BAKING).context
    assert ways_json("match", ABOUT_BAKING)["fired"] == []
    assert ways_json("match", ABOUT_BAKING, cwd=claude.project)["fired"] == ["skills/bread"]


def test_nested_rules_apply_in_their_own_folder(claude, user):
    for app in ("web", "api"):
        rules = user.project / app / ".cursor/rules"
        write(rules / "style.mdc", f"---\nglobs: '*.ts'\n---\n[[{app}]]")
        write(rules / "always.mdc", f"---\nalwaysApply: true\n---\n[[{app}/always]]")
    assert claude.start().ways == []
    assert sorted(claude.edit("web/a.ts").ways) == ["web", "web/always"]
    assert len(ids()) == 4


def test_two_plugins_skills_of_one_name_each_fire_for_their_own_subject(claude, user, tmp_path):
    write_skill(tmp_path / "kitchen/skills/setup", BREAD)
    write_skill(tmp_path / "garage/skills/setup", BIKES)
    install_plugins(
        user, **{n: [{"installPath": str(tmp_path / n)}] for n in ("kitchen", "garage")}
    )
    assert "load `kitchen:setup`" in claude.prompt(ABOUT_BAKING).context
    assert "load `garage:setup`" in claude.prompt(ABOUT_BIKES).context
    assert "skills/setup" in ids()


def test_the_pointer_describes_the_namesake_that_the_client_would_load(claude, user):
    write_skill(user.project / ".claude/skills/chores", BREAD)
    write_skill(user.claude / "skills/chores", BIKES)
    assert claude.prompt(ABOUT_BAKING).context == ""
    assert "Repairs bicycles" in claude.prompt(ABOUT_BIKES).context
    assert "has its name: skills/chores" in ways("status").stdout


def test_a_plugins_further_folders_are_read_from_this_users_copy(claude, user, tmp_path):
    for version, description in (("1", BIKES), ("2", BREAD)):
        write(tmp_path / version / ".claude-plugin/plugin.json", '{"skills": ["./extra"]}')
        write_skill(tmp_path / version / "extra/make", description)
    older = {"installPath": str(tmp_path / "1"), "projectPath": str(tmp_path / "another")}
    install_plugins(user, kitchen=[older, {"installPath": str(tmp_path / "2")}])
    assert "load `kitchen:make`" in claude.prompt(ABOUT_BAKING).context


def test_a_skill_that_is_off_in_one_client_is_offered_in_the_others(claude, user, own_home):
    skill = write_skill(user.project / ".agents/skills/bread", f"name: bread\n{BREAD}")
    off = f"[[skills.config]]\npath = {json.dumps(str(skill))}\nenabled = false\n"
    write(own_home / ".codex/config.toml", off)
    write(own_home / ".gemini/settings.json", '{"skills": {"disabled": ["bread"]}}')
    assert in_gemini(claude, ABOUT_BAKING) == ""
    claude.host = "codex"
    assert claude.prompt(ABOUT_BAKING).context == ""
    claude.host = "claude"
    assert "`bread` may apply" in claude.prompt(ABOUT_BAKING).context


@pytest.mark.parametrize(
    "folder",
    ["../account/.codex/skills", "../account/.gemini/extensions/e/skills", ".opencode/skill"],
)
def test_each_clients_own_folders_are_read(user, own_home, folder):
    write(own_home / ".gemini/extensions/e/gemini-extension.json", "{}")
    write_skill(user.project / folder / "bread", BREAD)
    assert ids() == ["skills/bread"]


def test_copilots_personal_instructions_are_read(claude, own_home):
    write(own_home / ".copilot/copilot-instructions.md", "[[personal]]")
    assert claude.start().ways == ["personal"]


def test_a_template_inside_a_skill_is_no_skill(user):
    write_skill(user.project / ".claude/skills/maker", BREAD)
    write_skill(user.project / ".claude/skills/maker/templates/basic", BIKES)
    assert ids() == ["skills/maker"]


def test_gemini_loads_a_linked_skill_by_name_and_is_not_sent_outside(claude, user, own_home):
    write_skill(own_home / ".agents/skills/bread", f"name: bread\n{BREAD}")
    write_skill(user.claude / "skills/bikes", BIKES)
    (user.claude / "skills/bread").symlink_to(own_home / ".agents/skills/bread")
    assert in_gemini(claude, ABOUT_BAKING).count("load `bread` with the activate_skill") == 1
    assert in_gemini(claude, ABOUT_BIKES) == ""


def test_a_skill_with_a_trigger_key_is_still_a_skill(tmp_path):
    write_skill(tmp_path / "skills/bread", f"{BREAD}\ntrigger: /labels")
    assert ways_json("match", ABOUT_BAKING, "--ways", tmp_path / "skills")["fired"] == ["bread"]


def test_a_rule_that_was_written_in_two_formats_arrives_and_counts_once(claude, user):
    text = "[[go]] See [the guide]({}docs/go.md) before you change it."
    write(
        user.project / ".cursor/rules/go.mdc", f"---\nglobs: '*.go'\n---\n{text.format('../../')}"
    )
    copilots = f"---\napplyTo: '*.go'\n---\n{text.format('../')}"
    write(user.project / ".github/instructions/go.instructions.md", copilots)
    assert claude.edit("a.go").ways == ["go"]
    assert sum(root["ways"] for root in ways_json("status")["roots"]) == 1


def test_long_always_on_rules_never_crowd_out_a_prompts_way(claude, user):
    for name in "abc":
        text = f"Rule {name}. " + "Keep to it. " * 465 + f"[[{name}]]"
        write(user.project / f".cursor/rules/{name}.mdc", f"---\nalwaysApply: true\n---\n{text}")
    user.write_way("t/own", "pattern: loaf", "[[own]] " + "Bake it. " * 500)
    start = claude.start()
    assert (start.ways, len(start.pointers)) == (["a"], 2)
    assert claude.prompt("loaf").ways == ["own"]
    assert claude.bash("ls").ways + claude.tool_ended().ways == ["b", "c"]
    assert claude.bash("ls").context == ""


@pytest.mark.parametrize("glob", ["*.tf", "infra/*", "prod/**"])
def test_a_claude_rules_paths_match_as_in_a_gitignore_file(user, glob):
    write(user.project / ".claude/rules/tf.md", f"---\npaths: ['{glob}']\n---\nPlan first.")
    assert ways_json("match", "infra/prod/main.tf", "--surface", "file")["fired"] == ids() != []


def test_a_relative_apply_to_matches_at_any_depth(claude, user):
    rule = "---\napplyTo: 'prod/*.tf'\n---\n[[tf]]"
    write(user.project / ".github/instructions/tf.instructions.md", rule)
    assert claude.edit("infra/prod/main.tf").ways == ["tf"]


@pytest.mark.parametrize(
    ("glob", "hit", "miss"),
    [
        ("*.@(ts|js)", "a.js", "a.py"),
        ("src/!(*.test).ts", "src/a.ts", "src/a.test.ts"),
        ("v{1..3}.sql", "v2.sql", "v4.sql"),
    ],
)
def test_globs_match_as_in_bash(claude, user, glob, hit, miss):
    user.write_way("t/a", f"globs: ['{glob}']")
    assert (claude.edit(miss).ways, claude.edit(hit).ways) == ([], ["t/a"])


def test_a_way_for_a_finished_tool_fires_when_it_has_run(claude, user):
    user.write_way("t/plan", "tool_name: ExitPlanMode\ntool_event: [PostToolUse]")
    assert claude.tool("ExitPlanMode", {}).ways == []
    assert claude.tool("ExitPlanMode", {}, "PostToolUse").ways == ["t/plan"]


def test_a_commands_files_are_taken_from_the_folder_that_gemini_names(claude, user):
    user.write_way("t/a", "globs: web/*.txt")
    claude.host = "gemini"
    given = {"command": "echo a > a.txt", "dir_path": "web"}
    assert claude.tool("run_shell_command", given, "AfterTool").ways == ["t/a"]
