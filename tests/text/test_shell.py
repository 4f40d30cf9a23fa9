import pytest

from ways_runtime.text.shell import simple_commands


@pytest.mark.parametrize(
    ("line", "commands"),
    [
        ("cd api && git commit -m x", ["cd api", "git commit -m x"]),
        ("a; b | c || d\ne", ["a", "b", "c", "d", "e"]),
        ("echo 'a; git push' \"b && c\"", ["echo 'a; git push' \"b && c\""]),
        ("cat <<'EOF'\ngit push\nEOF\nls", ["cat <<'EOF'\ngit push\nEOF", "ls"]),
    ],
)
def test_a_line_splits_outside_quotes_and_here_documents(line, commands):
    assert simple_commands(line) == commands
