from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ways_runtime.library.frontmatter import split
from ways_runtime.problems import Problems

LINES = st.text(st.characters(exclude_categories=("Cc", "Cs", "Zl", "Zp")), min_size=1).filter(
    lambda line: line == line.strip()
)


def keys_of(frontmatter):
    problems = Problems()
    document, _ = split(f"---\n{frontmatter}\n---\nBody", Path("way.md"), problems)
    assert not problems
    return document.content


@pytest.mark.parametrize(
    ("line", "value"),
    [
        ("description: Reviews: what to look for", "Reviews: what to look for"),
        ("files: [Mm]akefile$", "[Mm]akefile$"),
        (r"pattern: issue #\d+", r"issue #\d+"),
        (r'pattern: "\bssh\b"', r"\bssh\b"),
        (r'pattern: "\\bssh\\b"', r"\bssh\b"),
        (r"pattern: '\bssh\b'", r"\bssh\b"),
        ('pattern: "a"|"b"', '"a"|"b"'),
        ("description: 'it''s here'  # a note", "it's here"),
        ("description: >\n  folded\n  text", "folded text"),
        ("description: wrapped\n  by an editor", "wrapped by an editor"),
        ("vocabulary:\n  - one\n  - two", "one two"),
        ("commands:\n  - (?-i)A\n  - b", "(?:(?-i)A)|(?:b)"),
        ("commands: ^ssh|\n  ^scp", "^ssh|^scp"),
        ("commands: |\n  ^ssh\n  |^scp", "^ssh|^scp"),
        ("path: **/*.tf", "**/*.tf"),
        ("scan_exclude: [Mm]akefile$", "[Mm]akefile$"),
        ("when:\n  file_exists: *.tf", {"file_exists": "*.tf"}),
        ("Description :  spaced out  ", "spaced out"),
        ("scope: [agent, subagent]", ["agent", "subagent"]),
        ("when:\n\tproject: ~/work", {"project": "~/work"}),
    ],
)
def test_a_value_is_read_as_its_author_meant(line, value):
    assert list(keys_of(line).values()) == [value]


@pytest.mark.parametrize(
    "text",
    ["", "# Notes", "---\nNote: a rule above.", "---\nA horizontal rule, then prose.\n---\n"],
)
def test_a_file_without_frontmatter_is_no_way(text):
    problems = Problems()
    assert split(text, Path("notes.md"), problems) is None
    assert not problems


def test_frontmatter_that_is_never_closed_is_an_error():
    problems = Problems()
    assert split("\n---\npattern: a\nBody", Path("way.md"), problems) is None
    assert str(problems.errors[0]).startswith("way.md:2: error: the frontmatter is never closed")


@given(LINES.filter(lambda line: line[0] not in "'\"|>"))
def test_an_unquoted_text_is_the_rest_of_its_line(line):
    assert keys_of(f"pattern: {line}\nscope: agent") == {"pattern": line, "scope": "agent"}


@given(LINES)
def test_any_text_survives_either_kind_of_quotes(line):
    single, double = line.replace("'", "''"), line.replace("\\", "\\\\").replace('"', '\\"')
    keys = keys_of(f"pattern: '{single}'\nfiles: \"{double}\"")
    assert keys == {"pattern": line, "files": line}


@given(st.lists(st.sampled_from(["when:", "pattern:", *" \t\n[]{}'\"#&*!|>-:a"])).map("".join))
def test_any_frontmatter_gives_keys_or_problems_on_its_own_lines(noise):
    text = f"---\ndescription: kept\nscope:{noise}\n---\nBody"
    problems = Problems()
    document, body = split(text, Path("way.md"), problems)
    assert document.content["description"] == "kept"
    assert body.endswith("Body")
    assert all(1 <= problem.at.line <= text.count("\n") + 1 for problem in problems)
