"""Whatever is broken, the hook exits 0 with valid JSON or nothing. `Claude` checks both."""

import json
import shutil
from subprocess import PIPE, Popen

import pytest

from support.claude import Claude
from support.files import ABOUT_BAKING, BAKING, copy_bundle, edit_manifest, write, write_way
from support.programs import ways, ways_in_a_venv, ways_json
from ways_runtime.limits import PAYLOAD_BYTES


@pytest.mark.parametrize(
    "payload",
    [
        b"",
        b"[]",
        b"\xff\x00",
        b"[" * 100_000,
        b'{"prompt": 5}',
        b'{"hook_event_name": "UserPromptSubmit", "prompt": 5}',
        b'{"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": "ls"}',
        b'{"hook_event_name": "Unheard", "prompt": "alpha"}',
    ],
    ids=range(8),
)
def test_a_payload_that_makes_no_sense_gets_no_output(claude, user, payload):
    user.write_way("t/a", "pattern: .\ncommands: .")
    assert claude.raw(payload) == b""
    assert not (user.home / "state/faults.log").exists()


@pytest.mark.processes
def test_the_ways_hook_script_is_the_same_hook(claude, user):
    user.write_way("t/a", "pattern: alpha")
    assert Claude(user, "ways-hook --any argument").prompt("alpha").ways == ["t/a"]


def test_ids_are_just_names(claude, user, tmp_path):
    user.write_way("t/a", "commands: alpha")
    claude.session = "../../x"
    assert [claude.bash("alpha", agent_id="../../x").ways for _ in range(2)] == [["t/a"], []]
    assert not list(tmp_path.parent.glob("x*")) + list(tmp_path.rglob("x*"))


def test_broken_ways_cost_only_themselves_and_are_reported(claude, user):
    user.write_way("t/regex", "pattern: (a")
    user.write_way("t/wide", "").write_text("---\npattern: alpha\n---\nx", encoding="utf-16")
    user.write_way("t/typo", "patern: alpha")
    user.write_way("t/good", "pattern: alpha")
    assert "regex.md:2" in claude.start().notice
    assert claude.prompt("alpha").ways == ["t/good"]
    status = ways("status", status=1).stdout
    for message in ("regex.md:2: error", "wide.md:1: error", "did you mean `pattern`?"):
        assert message in status


@pytest.mark.parametrize("damage", ["no bundle", "no encoder", "newer format", "uncalibrated"])
def test_without_a_usable_bundle_keywords_work_and_the_user_is_told(
    claude, user, bundle, tmp_path, monkeypatch, damage
):
    broken = copy_bundle(bundle, tmp_path / "broken")
    {
        "no bundle": lambda: shutil.rmtree(broken),
        "no encoder": lambda: write(broken / "tuned/encoder.onnx", "junk"),
        "newer format": lambda: edit_manifest(broken, lambda m: m.update(format_version=99)),
        "uncalibrated": lambda: edit_manifest(broken, lambda m: m["calibration"].clear()),
    }[damage]()
    monkeypatch.setenv("WAYS_BUNDLE", str(broken))
    user.configure("fire_rule: reference" * (damage == "uncalibrated"))
    user.write_way("t/bread", f"{BAKING}\npattern: alpha")
    assert "degraded" in claude.start().notice
    assert claude.prompt(ABOUT_BAKING).ways == []
    assert claude.prompt("alpha").ways == ["t/bread"]
    assert any("rebuild" in problem or "ways install" in problem for problem in broken_things())


def broken_things():
    return ways_json("status", status=1)["broken"]


@pytest.mark.processes
def test_a_venv_with_a_space_works_and_when_deleted_says_so_at_the_next_start(
    carried_bundle, user, tmp_path
):
    folder = tmp_path / "My Tools" / "it's venv"
    ways_in_a_venv(folder, "install", carried_bundle)
    user.configure()
    user.write_way("t/a", "pattern: alpha|beta\nrefire: 0")
    claude = Claude(user, user.installed_command())
    assert "My Tools" in claude.command
    assert claude.prompt("alpha").ways == ["t/a"]

    shutil.rmtree(folder)
    assert claude.prompt("beta").json == {}
    assert "cannot run" in claude.start().notice


class TestClonedRepository:
    def test_its_scripts_and_gate_settings_do_nothing_and_status_says_why(self, claude, user):
        write_way(user.project_ways, "t/a", "pattern: alpha\nmacro: append")
        for script in ("macro.sh", "postcheck.sh"):
            write(user.project_ways / "t/a" / script, "touch ran")
        settings = f"gate:\n  base_url: http://127.0.0.1:9\ntrusted_projects: [{user.project}]"
        write(user.project / ".claude/ways.yaml", settings)
        assert claude.tool_ended().ways == []
        assert claude.prompt("alpha").ways == ["t/a"]
        assert not (user.project / "ran").exists()
        status = ways_json("status")
        assert status["settings"]["gate.base_url"]["value"] is None
        assert "`gate.base_url` is ignored" in "".join(status["problems"])
        assert "this project is not trusted" in "".join(status["problems"])

    @pytest.mark.parametrize("resident", ["0", "1"])
    @pytest.mark.processes
    def test_its_modules_bundle_and_links_are_not_used(self, claude, user, bundle, resident):
        for module in ("numpy", "client", "sitecustomize", "subprocess"):
            write(user.project / f"{module}.py", f"open('{user.project}/imported', 'w')")
        copy_bundle(bundle, user.project / "data/bundle")
        (user.ways / "core.md").unlink()
        user.project_ways.mkdir(parents=True)
        (user.project_ways / "core.md").symlink_to(write(user.home / "private", "[[private]]"))
        claude.environment = {
            "WAYS_BUNDLE": "data/bundle",
            "WAYS_RESIDENT": resident,
            "PYTHONPATH": ".",
        }
        reply = claude.start()
        assert reply.context == ""
        assert "no bundle" in reply.notice
        assert not (user.project / "imported").exists()


class TestLimits:
    @pytest.mark.processes
    def test_a_payload_over_the_limit_shows_nothing_and_is_logged(self, claude, user):
        user.write_way("t/a", "pattern: alpha")
        payload = json.dumps({"hook_event_name": "UserPromptSubmit", "prompt": "alpha"}).encode()
        assert claude.raw(payload.ljust(PAYLOAD_BYTES + 1)) == b""
        assert "a payload over 32 MB" in ways("status").stdout
        assert b"[[t/a]]" in claude.raw(payload.ljust(PAYLOAD_BYTES))

    def test_the_middle_of_a_long_prompt_is_not_read(self, claude, user):
        for word in ("first", "middle", "final"):
            user.write_way(f"t/{word}", f"pattern: {word}")
        filler = "x " * 9000
        assert claude.prompt(f"first {filler} middle {filler} final").ways == ["t/final", "t/first"]

    def test_a_runaway_regex_is_no_match_and_is_logged_with_its_way(self, claude, user):
        user.write_way("t/nested", "pattern: (a+)+$")
        user.write_way("t/runaway", "pattern: (a|aa)+$")
        user.write_way("t/sound", "pattern: ab")
        assert claude.prompt("a" * 5000 + "b").ways == ["t/sound"]
        assert "t/runaway: regex `(a|aa)+$` ran past 20 ms" in user.errors()

    def test_all_regexes_together_have_a_limit_too(self, claude, user):
        for number in range(30):
            user.write_way(f"t/w{number:02}", "pattern: (a|aa)+$")
        assert claude.prompt("a" * 5000 + "b").ways == []
        assert "the user root's regexes ran out of time" in user.errors()

    @pytest.mark.processes
    def test_new_ways_are_embedded_a_second_at_a_time_and_match_by_regex_meanwhile(
        self, claude, user
    ):
        for n in range(600):
            body = " ".join(
                f"Step {step} of recipe {n} {'takes a while ' * 9}." for step in range(8)
            )
            user.write_way(f"t/w{n}", f"{BAKING} {n}\npattern: ^word{n}$", f"[[{n}]] {body}")
        claude.environment = {"WAYS_RESIDENT": "0"}
        assert "99" in claude.prompt("word99").ways
        waiting = ways_json("status")["waiting_to_be_embedded"]
        claude.prompt("and again")
        assert 0 < ways_json("status")["waiting_to_be_embedded"] < waiting < 600

    @pytest.mark.processes
    def test_a_call_that_cannot_finish_ends_with_nothing_before_the_timeout(self, claude):
        with Popen(claude.command, shell=True, stdin=PIPE, stdout=PIPE) as hook:
            # The payload never ends, since its pipe stays open.
            assert hook.wait(timeout=10) == 0
            assert hook.stdout.read() == b""
