"""Paths, written text and tools' names as triggers, and pausing a call."""

import sqlite3
from contextlib import closing

import pytest

from support.files import write, write_way
from support.programs import ways, ways_json
from ways_runtime.text.commands import read_command_line
from ways_runtime.text.touched import written_files

PUSH = "git push --force"


@pytest.mark.parametrize(
    ("trigger", "hit", "miss"),
    [
        ("files: ^src/", "src/a.py", "lib/src/a.py"),
        ("files: project/", "docs/project/a.py", "app.py"),
        (r"files: /tasks\.py$", "tasks.py", "mytasks.py"),
        ("files: [a.tf, b.tf]", "b.tf", "x.py"),
        (r"files: a\.tf, b\.tf", "b.tf", "x.py"),
        ("globs: *.tf", "infra/main.tf", "main.tfvars"),
        ("globs: src/**/*.{ts,tsx}, Makefile", "src/a.tsx", "lib/src/a.ts"),
    ],
)
def test_the_hook_and_match_agree_on_a_path(claude, user, trigger, hit, miss):
    user.write_way("t/a", trigger)
    assert [claude.edit(path).ways for path in (miss, hit)] == [[], ["t/a"]]
    fired = [ways_json("match", "--surface=file", path)["fired"] for path in (miss, hit)]
    assert fired == [[], ["t/a"]]


def test_a_glob_under_files_is_pointed_to_globs(user):
    user.write_way("t/a", "files: *.tf")
    assert "put a glob under `globs`" in ways("lint", status=1).stdout


@pytest.mark.parametrize(
    ("line", "paths"),
    [
        ("sed -i s/a/b/ main.tf", "main.tf"),
        ("sed -i '' -e s/a/b/ -e 's/c/d/' a b", "a b"),
        ("perl -pi -e 's/a/b/' a 2>&1", "a"),
        ("cat > main.tf <<EOF\nx > y\nEOF", "main.tf"),
        ("cat <<'EOF' >>\"a.tf\"\nx\nEOF", "a.tf"),
        ("cd infra && echo x|sudo tee -a ../b >/dev/null", "b"),
        ("cp a b; mv -f c d", "b d"),
        ("sed -n 1p a; cat b 2>/dev/null; echo 'x > y'", ""),
    ],
)
def test_the_files_that_a_command_writes(line, paths):
    assert written_files(read_command_line(line)) == paths.split()


def test_a_file_that_a_command_writes_is_an_edit(claude, user):
    user.write_way("t/a", r"files: \.tf$")
    assert claude.bash("cat main.tf").ways == []
    assert claude.bash("cat > main.tf <<EOF\nx\nEOF").ways == ["t/a"]


def test_content_must_hit_along_with_a_paths_trigger(claude, user):
    user.write_way("t/both", "content: eval\\(\nglobs: *.py")
    user.write_way("t/alone", "content: TODO")

    def written(path, text):
        return claude.tool("Write", {"file_path": str(user.project / path), "content": text}).ways

    assert written("a.py", "print(x)") == written("a.js", "eval(x)") == []
    assert written("a.py", "eval(x) # TODO") == ["t/both", "t/alone"]


def test_a_way_and_its_check_fire_on_a_tools_name(claude, user):
    user.write_way("t/a", "tools: ^mcp__db__")
    user.write_way("t/a", "tools: WebFetch, WebSearch", "## check\n[[check]]", file="a.check.md")
    assert claude.tool("Read", {}).ways == []
    assert claude.tool("mcp__db__query", {"sql": "x"}).ways == ["t/a"]
    assert claude.tool("WebSearch", {}).ways == ["check"]


class TestPause:
    @pytest.fixture(autouse=True)
    def pausing_way(self, user):
        user.write_way("t/a", "commands: --force\npattern: overwrite\naction: pause")

    def test_a_call_is_refused_once_even_if_the_way_was_shown(self, claude, user):
        user.write_way("t/other", "commands: push")
        assert claude.prompt("overwrite it").ways == ["t/a"]
        assert "[[t/a]]" in claude.bash(PUSH, "Push", tool_use_id="c1").refusal
        result = {"type": "tool_result", "tool_use_id": "c1", "is_error": True}
        claude.append({"type": "user", "message": {"content": [result]}})
        for expected in (["t/other"], []):
            reply = claude.bash(PUSH, "Push again")
            assert (reply.refusal, reply.ways) == ("", expected)
        assert claude.bash(f"{PUSH} elsewhere").refusal

    def test_much_later_the_same_call_gets_the_way_as_advice(self, claude):
        claude.says("first", tokens=1000)
        assert claude.bash(PUSH).refusal
        for _ in range(4):
            claude.bash("make")
        claude.says("later", tokens=90_000)
        assert claude.bash(PUSH).ways == ["t/a"]

    def test_a_check_can_pause(self, claude, user):
        user.write_way("t/b", "pattern: beta")
        user.write_way("t/b", "globs: *.tf\naction: pause", "## check\n[[c]]", file="b.check.md")
        assert "[[c]]" in claude.edit("main.tf").refusal
        assert claude.edit("main.tf").json == {}

    def test_a_project_may_turn_it_off_but_not_on(self, claude, user):
        write(user.project / ".claude/ways.yaml", "pause: false")
        assert claude.bash(PUSH).ways == ["t/a"]
        user.configure("pause: false")
        write(user.project / ".claude/ways.yaml", "pause: true")
        assert not claude.bash(PUSH).refusal

    def test_a_projects_way_pauses_only_once_it_is_trusted(self, claude, user):
        write_way(user.project_ways, "t/own", "commands: ^drop\naction: pause")
        assert claude.bash("drop it").ways == ["t/own"]
        assert "t/own only advises" in ways("status").stdout
        user.configure(f"trusted_projects: [{user.project}]")
        assert claude.bash("drop it").refusal

    def test_it_only_advises_when_the_refusal_could_not_be_recorded(self, claude, user):
        claude.start()
        with closing(sqlite3.connect(user.store, isolation_level=None)) as holder:
            holder.execute("BEGIN IMMEDIATE")
            reply = claude.bash(PUSH)
        assert (reply.refusal, reply.ways) == ("", ["t/a"])
