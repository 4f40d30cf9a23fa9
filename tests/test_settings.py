import os

import pytest

from support.files import SAVED_AS, write
from support.programs import ways, ways_json
from ways_runtime.places import Places
from ways_runtime.project import current_project
from ways_runtime.settings import Settings
from ways_runtime.workspace import open_workspace

CONFIG = """\
language: de
near_miss_margin: 1e-3
disabled_domains: [web]
gate:
  mode: shadow
"""
TYPED_AS = {"upper case": str.upper, "comma list": lambda text: text.replace("[web]", "web,")}


def opened(user, config="", project=""):
    write(user.home / "config.yaml", config)
    write(user.project / ".claude/ways.yaml", project)
    return open_workspace(Places.of({"WAYS_HOME": str(user.home)}), current_project(os.environ))


@pytest.mark.parametrize("spell", (SAVED_AS | TYPED_AS).values(), ids=SAVED_AS | TYPED_AS)
def test_a_config_reads_the_same_however_it_was_saved(user, spell):
    workspace = opened(user, spell(CONFIG))
    assert not workspace.problems
    assert workspace.settings == Settings(
        language="de", near_miss_margin=0.001, disabled_domains=("web",), gate_mode="shadow"
    )


def test_words_that_yaml_takes_for_booleans_stay_words(user):
    settings = opened(user, "language: no\ngate:\n  mode: off").settings
    assert (settings.language, settings.gate_mode) == ("no", "off")


def test_the_project_wins_and_maps_are_merged(user):
    users = "language: de\nrefire_presets: {rare: 0.5}"
    settings = opened(user, users, "\nlanguage: fr\nrefire_presets: {often: 0.01}").settings
    assert settings.language == "fr"
    assert settings.sources["language"].endswith("ways.yaml:2")
    assert settings.refire_presets == {**Settings().refire_presets, "rare": 0.5, "often": 0.01}


@pytest.mark.parametrize(
    "line", ["gate: {base_url: x}", "trusted_projects: [/]", "user_ways: /", "script_seconds: 99"]
)
def test_a_project_cannot_set_what_is_the_users_alone(user, line):
    workspace = opened(user, project=line)
    assert workspace.settings == Settings()
    assert "only the user may set it" in str(workspace.problems[0])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("langauge: de", ":2: warning: `langauge` is not a setting; did you mean `language`?"),
        ("keyword_gate_fraction: 0.4", "retired and ignored; use `keyword_floor_probability`"),
        ("near_miss_margin: 0,5", ":2: error: `near_miss_margin`: '0,5' is not a number"),
        ("near_miss_margin: 5", "out of range; write a number from 0 to 1"),
        ("ways: {a: false, b: flase}", "`ways`: `b`: 'flase' is neither true nor false"),
        ("subagents: off", ":2: warning: `subagents` is also set on line 1"),
        ("fire_rule: fited", "did you mean `fitted`?"),
    ],
)
def test_a_bad_setting_is_named_and_the_others_hold(user, line, message):
    workspace = opened(user, f"subagents: false\n{line}")
    assert message in str(workspace.problems[0])
    assert not workspace.settings.subagents


def test_a_config_that_cannot_be_read_turns_the_gate_off(user):
    workspace = opened(user, "gate:\n\tmode: off")
    assert "config.yaml:2: error: not valid YAML" in str(workspace.problems[0])
    assert workspace.settings.gate_mode == "off"


@pytest.mark.parametrize(
    ("settings", "on"),
    [
        (Settings(), ["a", "a/b", "a/b/c", "ab"]),
        (Settings(enabled=False), []),
        (Settings(disabled_domains=("a",)), ["ab"]),
        (Settings(ways={"a/b": False}), ["a", "a/b/c", "ab"]),
        (Settings(ways={"a/*": False, "a/b/c": True}), ["a", "a/b/c", "ab"]),
    ],
)
def test_the_most_specific_switch_wins(settings, on):
    assert [way for way in ("a", "a/b", "a/b/c", "ab") if settings.switched_on(way)] == on


def test_without_a_home_the_users_files_are_where_agent_ways_keeps_them(tmp_path):
    places = Places.of({"XDG_CONFIG_HOME": str(tmp_path)})
    assert places.config_file == tmp_path / "agent-ways/config.yaml"
    assert "ways-runtime" in places.store.parts


@pytest.mark.parametrize("spelling", ["en-US", "en_GB.UTF-8", "EN", "English"])
def test_any_english_is_english(user, spelling):
    assert not opened(user, f"language: {spelling}").settings.localized


def test_each_rules_threshold_moves_it_and_status_names_the_other_as_idle(bundle, user):
    prompt = "the checkout test passes and fails at random on CI"
    write(user.home / "config.yaml", "fire_rule: fitted\nsemantic_fire_probability: 0.999")
    assert ways_json("match", prompt)["fired"]
    idle = "config.yaml:2: `semantic_fire_probability` has no effect under the fitted rule"
    assert f"{idle}; set `fire_probability`" in ways("status").stdout
    write(user.home / "config.yaml", "fire_rule: fitted\nfire_probability: 0.999")
    assert not ways_json("match", prompt)["fired"]
    assert "no effect" not in ways("status").stdout
