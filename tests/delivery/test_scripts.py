import psutil
import pytest

from support.files import write, write_way
from support.programs import eventually


def with_macro(root, script, position="append", way="t/a"):
    write_way(root, way, f"pattern: alpha\nmacro: {position}", "body")
    write(root / way / "macro.sh", script)


@pytest.mark.parametrize(
    ("position", "text"), [("prepend", "hi\n\nbody"), ("append", "body\n\nhi")]
)
def test_a_macros_output_goes_before_or_after_the_body(claude, user, position, text):
    with_macro(user.ways, "echo hi; echo noise >&2", position)
    assert claude.prompt("alpha").context == text


def test_a_macro_runs_in_the_project_and_is_told_of_the_session(claude, user):
    names = ("CLAUDE_SESSION_ID", "CLAUDE_PROJECT_DIR", "PWD", "WAYS_SCOPE", "OWN")
    context = (f"WAYS_CONTEXT_{name}" for name in ("USED", "REMAINING", "PCT_REMAINING"))
    with_macro(user.ways, "echo " + " ".join(f"${name}" for name in (*names, *context)))
    claude.start()
    claude.environment = {"OWN": "per-call"}
    claude.says("later", 50_000)
    told = f"session-1 {user.project} {user.project} agent per-call 50000 150000 75"
    assert claude.prompt("alpha").context == f"body\n\n{told}"


def test_a_macro_that_fails_is_left_out_and_logged(claude, user):
    with_macro(user.ways, "echo half; exit 3")
    assert claude.prompt("alpha").context == "body"
    assert "exited with 3" in user.errors()


def test_a_macro_past_the_limit_is_killed_with_its_children(claude, user):
    user.configure("script_seconds: 1")
    with_macro(user.ways, "sleep 600 & echo $! > child; wait")
    with_macro(user.ways, "echo quick", way="t/b")
    assert claude.prompt("alpha").context == "body\n\nbody\n\nquick"
    assert "t/a: " in user.errors()
    assert "raise `script_seconds`" in user.errors()
    child = int((user.project / "child").read_text())
    eventually(lambda: not psutil.pid_exists(child) or psutil.Process(child).status() == "zombie")


def test_a_postcheck_past_the_limit_asks_for_nothing(claude, user):
    user.configure("script_seconds: 0.5")
    user.write_way("t/a", "")
    write(user.ways / "t/a/postcheck.sh", "sleep 600")
    assert claude.tool_ended().json == {}
    assert "ran out of time" in user.errors()


@pytest.mark.parametrize("listed_in", ["config.yaml", "trusted-project-macros"])
def test_a_projects_scripts_run_once_it_is_trusted(claude, user, listed_in):
    with_macro(user.project_ways, "echo ran")
    if listed_in == "config.yaml":
        user.configure(f"trusted_projects:\n  - {user.project}")
    else:
        write(user.claude / listed_in, f"# mine\r\n{user.project}/\r\n")
    assert claude.prompt("alpha").context == "body\n\nran"


def test_the_starters_postcheck_notices_a_private_key(bundle, claude, user):
    write(user.home / "config.yaml", "")
    assert claude.tool_ended("all tests passed").json == {}
    claude.tool_ended("-----BEGIN OPENSSH PRIVATE KEY-----")
    assert [event["way"] for event in user.events("way_fired")] == ["security/secrets/leaks"]
