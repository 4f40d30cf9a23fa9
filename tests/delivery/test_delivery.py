"""Refire, the budget, parent boost and checks, through the hook."""

import pytest

from support.claude import assistant_row
from support.files import ABOUT_BAKING, BAKING, write, write_rows
from support.programs import ways_json


@pytest.mark.parametrize(
    ("refire", "tokens"),
    [
        ("", 30_000),
        ("refire: normal", 30_000),
        ("refire: frequent", 10_000),
        ("refire: rare", 80_000),
        ("refire: once", 200_000),
        ("refire: 0.07", 14_000),
    ],
)
def test_a_way_shows_again_once_more_than_its_share_has_passed(claude, user, refire, tokens):
    user.configure("context_window: 200000")
    user.write_way("t/a", f"pattern: alpha\n{refire}")
    for passed, shown in ((0, ["t/a"]), (tokens, []), (tokens + 1, ["t/a"])):
        claude.says("later", 1000 + passed)
        assert claude.prompt("alpha").ways == shown
    assert [event["reason"] for event in user.events("way_suppressed")] == ["refire"]


@pytest.mark.parametrize(
    ("setting", "environment", "fields", "tokens", "window"),
    [
        ("", {}, {}, 200_000, 200_000),
        ("", {}, {}, 200_001, 1_000_000),
        ("", {}, {"model": "some-model[1m]"}, 10, 1_000_000),
        ("", {}, {"context_window": {"context_window_size": 64_000}}, 10, 64_000),
        ("", {"CLAUDE_CONTEXT_WINDOW": "50000"}, {"model": "some-model[1m]"}, 10, 50_000),
        ("context_window: 40000", {}, {"context_window": {"context_window_size": 9999}}, 1, 40_000),
    ],
)
def test_the_window(claude, user, setting, environment, fields, tokens, window):
    user.configure(setting)
    user.write_way("t/a", "pattern: alpha\nmacro: append", "")
    write(user.ways / "t/a/macro.sh", "echo $((WAYS_CONTEXT_USED + WAYS_CONTEXT_REMAINING))")
    claude.environment = environment
    claude.start(**fields)
    claude.says("later", tokens)
    assert claude.prompt("alpha").context == str(window)


def test_each_agent_has_its_own_refire_by_its_own_transcript(claude, user):
    user.write_way("t/a", "commands: alpha")
    assert claude.bash("alpha").ways == claude.bash("alpha", agent_id="a1").ways == ["t/a"]
    of_subagent = claude.transcript.with_suffix("") / "subagents/agent-a1.jsonl"
    write_rows(of_subagent, assistant_row("first", 1000), assistant_row("later", 50_000))
    assert (claude.bash("alpha").ways, claude.bash("alpha", agent_id="a1").ways) == ([], ["t/a"])


@pytest.mark.parametrize(("total", "first", "second"), [(9990, "abc", ""), (10_010, "ac", "b")])
def test_a_way_past_the_budget_is_skipped_whole_and_fires_next_turn(
    claude, user, total, first, second
):
    user.write_way("t/a", "pattern: alpha", f"[[a]]{'🎉' * 2500}")
    user.write_way("t/b", "pattern: alpha", f"[[b]]{'x' * (total - 5012)}")
    user.write_way("t/c", "pattern: alpha", "[[c]]")
    reply = claude.prompt("alpha")
    assert reply.ways == list(first)
    assert len(reply.context.encode("utf-16-le")) <= 20_000
    assert [event["way"] for event in user.events("way_fired")] == [f"t/{way}" for way in first]
    assert claude.prompt("alpha").ways == list(second)


VAGUE = "what is for dinner, maybe something from the oven"


class TestParentBoost:
    @pytest.fixture(autouse=True, params=["fitted", "reference"])
    def child_that_needs_the_boost(self, request, claude, user):
        rule = request.param
        user.write_way("t/food/bread", BAKING)
        user.write_way("t/food", "pattern: never")
        child, _ = ways_json("match", VAGUE, "--rule", rule)["candidates"]
        key = {"fitted": "fire_probability", "reference": "semantic_fire_probability"}[rule]
        threshold = child["probability"] * 1.1
        user.configure(f"fire_rule: {rule}\n{key}: {threshold}\nparent_boost_floor: 0")

    def test_a_parent_shown_in_an_earlier_turn_boosts_its_child(self, claude, user):
        user.write_way("t/food", "pattern: menu")
        assert claude.prompt(VAGUE).ways == []
        assert claude.prompt("menu").ways == ["t/food"]
        assert claude.prompt(VAGUE).ways == ["t/food/bread"]

    @pytest.mark.parametrize(("body", "shown"), [(None, ["t/food", "t/food/bread"]), ("", [])])
    def test_a_boosted_child_is_shown_only_with_its_parent(self, claude, user, body, shown):
        user.write_way("t/food", "pattern: dinner", body)
        assert claude.prompt(VAGUE).ways == shown
        reasons = [event["reason"] for event in user.events("way_suppressed")]
        assert reasons == ([] if shown else ["empty", "parent-not-shown"])


class TestChecks:
    @staticmethod
    def write_check(user, frontmatter):
        body = "## anchor\n[[anchor]]\n\n## check\n[[check]]"
        user.write_way("t/a", frontmatter, body, file="a.check.md")

    def test_a_check_pulls_in_its_way_then_fades_and_returns_with_distance(self, claude, user):
        user.write_way("t/a", "pattern: never")
        self.write_check(user, "commands: ^alpha")
        assert claude.bash("alpha").ways == ["t/a", "anchor", "check"]
        assert user.events("way_fired")[0]["trigger_channel"] == "check-pull"
        # 3 (1 + ln(d + 1)) / (n + 1) against 2, for d = 1, 2, 3, 4 and 5.
        shown = [claude.bash("alpha").ways for _ in range(5)]
        assert shown == [["check"], ["check"], [], [], ["anchor", "check"]]

    @pytest.mark.parametrize(("threshold", "fires"), [(13.30, True), (13.31, False)])
    def test_a_checks_own_threshold(self, claude, user, threshold, fires):
        user.write_way("t/a", "pattern: never")
        self.write_check(user, f"files: alpha\nthreshold: {threshold}")
        assert bool(claude.edit("alpha").ways) == fires

    def test_a_check_also_matches_by_its_ways_probability(self, claude, user):
        user.write_way("t/a", BAKING)
        self.write_check(user, "threshold: 0.5")
        assert claude.bash("ls", "List the files").ways == []
        assert claude.bash("./go", ABOUT_BAKING).ways == ["t/a", "check"]


@pytest.mark.parametrize("block_is_written_first", [False, True])
@pytest.mark.parametrize("next_prompt", ["alpha, then", "alpha now"])
def test_a_blocked_prompts_way_is_shown_once_more(
    claude, user, block_is_written_first, next_prompt
):
    user.write_way("t/a", "pattern: alpha")
    claude.prompt("hello")
    notice = "UserPromptSubmit operation blocked by hook:\nno\n\nOriginal prompt: alpha now"
    steps = [
        lambda: claude.send("UserPromptSubmit", prompt="alpha now"),
        lambda: claude.append({"type": "system", "content": notice}),
    ]
    for step in reversed(steps) if block_is_written_first else steps:
        step()
    reply = claude.prompt(next_prompt)
    assert reply.ways == ["t/a"]
    arrival = {"type": "hook_additional_context", "content": [reply.context]}
    claude.append({"type": "attachment", "attachment": arrival})
    assert claude.prompt("alpha again").ways == []
