import pytest
from hypothesis import given
from hypothesis import strategies as st

from ways_runtime.settings import READ_ONLY_COMMANDS
from ways_runtime.text.commands import read_command_line

COMMIT = "git commit -m \"$(cat <<'EOF'\nFix the login form; it's been broken (badly) since the flaky test was deleted\nEOF\n)\""  # noqa: E501


def runs(line):
    return [run.code.text for run in read_command_line(line).runs]


@pytest.mark.parametrize(
    ("line", "commands"),
    [
        ("cd api && git commit -m x", ["cd api", "git commit -m x"]),
        ("a; b | c || d\ne & f", ["a", "b", "c", "d", "e", "f"]),
        ("echo 'a; git push' \"b && c\"", ["echo 'a; git push' \"b && c\""]),
        ("cat <<'EOF'\ngit push\nEOF\nls", ["cat <<'EOF'", "ls"]),
        ("cat <<EOF | git commit -F -\nit's; done\nEOF", ["cat <<EOF", "git commit -F -"]),
        ("a <<< b && c $((1<<2))\nd 2>&1", ["a <<< b", "c $((1<<2))", "d 2>&1"]),
        ("cd a && \\\n  git commit", ["cd a", "git commit"]),
        ("# don't push\ngit add a#1 && git commit -m 'x'", ["git add a#1", "git commit -m 'x'"]),
        ("if a; then (docker ps); fi", ["a", "docker ps"]),
        ('echo "at $(git push) `date`"', ["git push", "date", 'echo "at $(git push) `date`"']),
        (f"{COMMIT} && git push", ["cat <<'EOF'", COMMIT, "git push"]),
        ("A=1 B='x y' sudo -u me nice -n 5 /usr/bin/git -c a=b --no-pager push", ["git push"]),
        ("timeout -k 1 30s uv run --with x python -m pytest -q", ["pytest -q"]),
        ("kubectl -n prod --context=eu delete ns x", ["kubectl delete ns x"]),
        ("bash -lc 'cd x && make'; ssh -p 22 box \"rm -rf y\"", ["cd x", "make", "rm -rf y"]),
        ("git push \\\n --force", ["git push  --force"]),
        ("docker exec ci bash -euo pipefail -c 'git push'", ["git push"]),
        ("bash -e <<'EOF'\ngit push\nEOF", ["bash -e <<'EOF'", "git push", "EOF"]),
        ("find . -exec rm {} +", ["find . -exec rm {} +", "rm {} +"]),
        ("X=$(ls); for f in a b; do cat $f; done", ["ls", "cat $f"]),
    ],
)
def test_what_a_line_runs(line, commands):
    assert runs(line) == commands


@pytest.mark.parametrize(
    ("line", "only_looks"),
    [
        ("git status", True),
        ("cd api && git -C x --no-pager log -5 2>/dev/null | grep fix | head", True),
        ("find . -name '*.py' | xargs wc -l 2>&1", True),
        ("grep -rn 'a > b; rm x' src", True),
        ("sed -n 1,9p f", True),
        ("sed -i s/a/b/ f", False),
        ("sed -Ei s/a/b/ f", False),
        ("git branch -r -d origin/x", False),
        ("find . -delete", False),
        ("find . -exec rm {} +", False),
        ("cat > f <<EOF\nx\nEOF", False),
        ("for f in a; do cat $f; done > all", False),
        ("echo $(make deploy)", False),
        ("git status && git push", False),
        ("git stash", False),
        ("lsblk", False),
        ("ls; " * 300 + "rm x", False),
    ],
)
def test_which_lines_only_look_around(line, only_looks):
    assert read_command_line(line).only_looks(READ_ONLY_COMMANDS) == only_looks


def test_the_gist_leaves_out_looking_around_and_long_quotations():
    gist = read_command_line(f"cd api && git status && {COMMIT}").gist(READ_ONLY_COMMANDS)
    assert gist.startswith("git commit -m")
    assert "login" not in gist


@given(st.lists(st.sampled_from([*"'\"`()\\\n;&|<>#= ", "$(", "<<E", "E", "sudo", "git", "-c"])))
def test_any_text_is_read(pieces):
    line = read_command_line("".join(pieces))
    assert all(len(code.text) == len(code.masked) for code in line.spellings)
