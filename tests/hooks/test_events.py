import pytest

from support.files import ABOUT_BAKING, BAKING, BAKING_BODY, write, write_way


@pytest.fixture
def bread(user):
    user.write_way("t/bread", BAKING, f"[[t/bread]] {BAKING_BODY}")


class TestPrompt:
    def test_a_way_saved_mid_conversation_fires_on_the_next_prompt(self, claude, user):
        assert claude.prompt(ABOUT_BAKING).ways == []
        write_way(user.project_ways, "t/bread", BAKING)
        assert claude.prompt(ABOUT_BAKING).ways == ["t/bread"]
        assert user.events("way_fired")[0]["trigger_channel"] == "semantic:fitted"

    @pytest.mark.parametrize(
        ("prompt", "fields"),
        [("<task-notification>a commit", {}), ("a commit", {"source": "loop_wakeup"})],
    )
    def test_a_machine_made_prompt_fires_nothing_and_spends_nothing(
        self, claude, user, prompt, fields
    ):
        user.write_way("t/a", "pattern: commit")
        assert claude.prompt(prompt, **fields).json == {}
        assert claude.prompt("a commit").ways == ["t/a"]

    def test_regexes_see_neither_the_response_nor_code_unless_strict(self, claude, user):
        user.write_way("t/loose", "pattern: alpha")
        user.write_way("t/strict", "pattern: alpha\npattern_strict: true")
        claude.stop("alpha")
        assert claude.prompt("go on").ways == []
        assert claude.prompt("run ```alpha```").ways == ["t/strict"]

    def test_a_japanese_prompt_matches_in_the_c_locale(self, claude, built_bundle, user):
        user.configure("language: ja")
        user.write_way("t/bread", BAKING, "[[t/bread]] 発酵")
        claude.environment = {"LC_ALL": "C", "LANG": "C"}
        raw = (
            '{"hook_event_name": "UserPromptSubmit", "prompt": "サワードウのパンの焼き方を教えて"}'
        )
        assert b"[[t/bread]] \\u767a\\u9175" in claude.raw(raw.encode())

    def test_half_a_surrogate_pair_is_matched_as_usual(self, claude, bread):
        assert claude.prompt(f"{ABOUT_BAKING} \ud83d").ways == ["t/bread"]

    def test_one_question_before_a_megabyte_of_log_still_fires(self, claude, bread):
        log = "".join(f"12:00:01 INFO worker took job {n} in 3 ms\n" for n in range(25_000))
        assert claude.prompt(f"{ABOUT_BAKING}?\n{log}").ways == ["t/bread"]

    def test_the_fitted_rule_decides_when_it_is_set(self, claude, user, bread):
        user.configure("fire_rule: fitted")
        assert claude.prompt("rename this variable").ways == []
        assert claude.prompt(ABOUT_BAKING).ways == ["t/bread"]
        assert user.events("way_fired")[0]["trigger_channel"] == "semantic:fitted"


class TestQueued:
    @pytest.fixture(autouse=True)
    def always_due(self, claude, user):
        user.write_way("t/a", "pattern: alpha\nrefire: 0")
        claude.start()
        claude.says("first", tokens=5)
        claude.user_types_meanwhile("alpha")

    def test_a_message_is_scanned_once_even_across_compaction(self, claude):
        assert claude.tool_ended().ways == ["t/a"]
        claude.compact()
        assert claude.tool_ended().ways == []

    def test_a_message_that_also_arrives_as_a_prompt_is_scanned_once(self, claude):
        assert claude.tool_ended().ways == ["t/a"]
        claude.says("later", tokens=10)
        assert claude.prompt("alpha").ways == []
        assert claude.prompt("alpha").ways == ["t/a"]

    def test_the_same_words_in_a_later_turn_are_a_new_message(self, claude):
        assert claude.tool_ended().ways == ["t/a"]
        claude.prompt("something else")
        claude.says("later", tokens=10)
        assert claude.prompt("alpha").ways == ["t/a"]

    def test_a_prompt_is_not_scanned_again_from_the_queue(self, claude):
        assert claude.prompt("alpha").ways == ["t/a"]
        claude.says("later", tokens=10)
        assert claude.tool_ended().ways == []

    def test_only_the_main_agent_reads_the_queue(self, claude):
        assert claude.tool_ended(agent_id="a1").ways == []
        assert claude.tool("Bash", {}, "PostToolUseFailure", error="no").ways == ["t/a"]


class TestTask:
    @pytest.fixture(autouse=True)
    def scoped_ways(self, user):
        for word in ("alpha", "beta"):
            user.write_way(f"t/{word}", f"pattern: {word}\nscope: subagent")
        user.write_way("t/main", "pattern: alpha\ncommands: ^run")
        user.write_way("t/team", "pattern: alpha\ncommands: ^team\nscope: teammate")
        user.write_way("t/team-start", "trigger: session-start\nscope: teammate")

    def test_a_hold_goes_once_to_a_subagent_of_its_type_and_prompt(self, claude):
        assert claude.delegate("alpha").json == {}
        assert claude.subagent_starts("a1", agent_type="other").ways == []
        assert claude.subagent_starts("a2", prompt_id="other").ways == []
        assert claude.subagent_starts("a3").ways == ["t/alpha"]
        assert claude.subagent_starts("a4").ways == []
        assert claude.bash("run; team", agent_id="a3").ways == ["t/main"]

    def test_where_several_holds_fit_only_their_common_ways_are_shown(self, claude):
        claude.delegate("alpha and beta")
        claude.delegate("beta")
        assert [claude.subagent_starts(agent).ways for agent in ("a1", "a2")] == [["t/beta"]] * 2

    def test_a_call_that_failed_rules_nothing_out(self, claude):
        claude.delegate("alpha")
        claude.tool("Agent", {"prompt": "alpha"}, "PostToolUseFailure", error="no such agent")
        claude.delegate("beta")
        assert claude.subagent_starts("a1").ways == ["t/beta"]

    def test_a_hold_expires(self, claude, user):
        claude.delegate("alpha")
        user.age("holds", seconds=301)
        assert claude.subagent_starts("a1").ways == []

    def test_a_teammate_gets_its_start_and_goes_on_as_a_teammate(self, claude):
        claude.delegate("alpha", team_name="crew")
        assert claude.subagent_starts("a1").ways == ["t/team-start", "t/team"]
        assert claude.bash("run", agent_id="a1").ways == []

    def test_subagents_can_be_switched_off(self, claude, user):
        user.configure("subagents: false")
        claude.delegate("alpha")
        assert claude.subagent_starts("a1").ways == []
        assert claude.bash("run", agent_id="a1").ways == []
        assert claude.bash("run").ways == ["t/main"]


class TestBash:
    def test_an_anchored_regex_sees_each_command(self, claude, user):
        user.write_way("t/a", "commands: ^git commit")
        assert claude.bash("echo 'x && git commit'").ways == []
        assert claude.bash("cd api && git commit -m x").ways == ["t/a"]

    def test_a_pattern_fires_on_the_description_alone_with_no_floor(self, claude, user):
        user.configure("fire_rule: reference")
        user.write_way("t/a", f"{BAKING}\npattern: tables")
        assert claude.bash("ls tables").ways == []
        assert claude.bash("psql -l", "List the database tables").ways == ["t/a"]

    def test_the_agents_prose_since_the_human_turn_is_matched(self, claude, user, bread):
        user.configure("fire_rule: reference")
        claude.says(BAKING_BODY, tokens=10)
        claude.stop("Done.")
        claude.prompt("now something else")
        assert claude.bash("./go").ways == []
        claude.says(BAKING_BODY, tokens=10)
        assert claude.bash("./go").ways == ["t/bread"]
        assert user.events("way_fired")[0]["trigger_channel"] == "semantic:bash:en"

    @pytest.mark.parametrize(
        ("setting", "key"), [("bash_semantic: false", ""), ("", "trigger: file-exists\npath: x")]
    )
    def test_meaning_is_not_matched_when_off_or_for_a_state_way(self, claude, user, setting, key):
        user.configure(setting)
        user.write_way("t/a", f"{BAKING}\n{key}")
        assert claude.bash("./go", ABOUT_BAKING).ways == []


@pytest.mark.parametrize(
    ("tool", "key"), [("Write", "file_path"), ("NotebookEdit", "notebook_path")]
)
def test_the_file_lane_fires_on_a_path_that_does_not_exist_yet(claude, user, tool, key):
    user.write_way("t/any", r"files: \.md$")
    user.write_way("t/readme", r"files: docs/README\.md$")
    assert claude.tool("Read", {key: "/new/docs/README.md"}).ways == []
    assert claude.tool(tool, {key: r"C:\new\docs\README.md"}).ways == ["t/readme", "t/any"]


class TestState:
    @pytest.mark.parametrize(("tokens", "shown"), [(149_999, []), (150_000, ["t/a"])])
    def test_the_context_threshold(self, claude, user, tokens, shown):
        user.write_way("t/a", "trigger: context-threshold\nthreshold: 75")
        claude.says("x", tokens)
        claude.says("interrupted", 0, model="<synthetic>")
        assert claude.prompt("hello").ways == shown

    def test_a_file_that_appears(self, claude, user):
        user.write_way("t/a", "trigger: file-exists\npath: .todo/*.md")
        assert claude.start().ways == []
        write(user.project / ".todo/x.md", "")
        assert claude.prompt("hello").ways == ["t/a"]

    def test_state_goes_first_and_what_does_not_fit_waits_for_the_next_prompt(self, claude, user):
        for name in ("a", "b"):
            user.write_way(f"t/{name}", "trigger: session-start", f"[[{name}]] {'x' * 6000}")
        user.write_way("t/matched", "pattern: hello")
        assert claude.start().ways == ["a"]
        assert claude.prompt("hello").ways == ["b", "t/matched"]

    @pytest.mark.parametrize("source", ["startup", "clear", "fork", "compact", "resume"])
    def test_every_start_but_a_resume_forgets_what_was_shown(self, claude, user, source):
        user.write_way("t/a", "trigger: session-start")
        claude.start()
        assert claude.start(source).ways == ([] if source == "resume" else ["t/a"])


def test_when_conditions_must_all_hold_on_every_lane(claude, user):
    for way, project in {"t/here": user.project, "t/elsewhere": "~/elsewhere"}.items():
        when = f"when:\n  project: {project}\n  file_exists: Cargo.toml"
        user.write_way(way, f"pattern: alpha\ncommands: alpha\nfiles: alpha\nrefire: 0\n{when}")
    calls = (claude.prompt, claude.bash, claude.edit)
    assert [call("alpha").ways for call in calls] == [[]] * 3
    write(user.project / "Cargo.toml", "")
    for tokens, call in enumerate(calls, 1):
        claude.says("later", tokens)
        assert call("alpha").ways == ["t/here"]


def test_a_project_can_switch_everything_off(claude, user):
    user.write_way("t/a", "trigger: session-start")
    write(user.project / ".claude/ways.yaml", "enabled: false")
    assert claude.start().json == {}
