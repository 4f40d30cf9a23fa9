import pytest

from ways_runtime.text.shell import simple_commands


@pytest.mark.parametrize(
    ("line", "commands"),
    [
        ("cd api && git commit -m x", ["cd api", "git commit -m x"]),
        ("a; b | c || d\ne", ["a", "b", "c", "d", "e"]),
        ("echo 'a; git push' \"b && c\"", ["echo 'a; git push' \"b && c\""]),
        ("cat <<'EOF'\ngit push\nEOF\nls", ["cat <<'EOF'", "ls"]),
        ("cat <<EOF | git commit -F -\nit's; done\nEOF", ["cat <<EOF", "git commit -F -"]),
        ("a <<< b && c $((1<<2))\nd", ["a <<< b", "c $((1<<2))", "d"]),
        ("cd a && \\\n  git commit", ["cd a", "git commit"]),
        ("# don't push\ngit add a#1 && git commit -m 'x'", ["git add a#1", "git commit -m 'x'"]),
        ("if a; then (docker ps); fi", ["a", "docker ps)", "fi"]),
    ],
)
def test_a_line_splits_outside_quotes_and_here_documents(line, commands):
    assert simple_commands(line) == commands
