import pytest

from support.files import BAKING, write, write_way
from support.programs import ways
from ways_runtime.library.lint import lint_root
from ways_runtime.library.way import Root
from ways_runtime.text.excerpt import TextSizes

BODY = "A sentence to confirm against."


def problems_in(root):
    return [str(problem) for problem in lint_root(Root("", root), ["normal"], TextSizes())[2]]


@pytest.mark.parametrize(
    ("keys", "body", "message"),
    [
        (
            f"{BAKING}\npatern: x",
            BODY,
            ":4: warning: unknown key `patern`; did you mean `pattern`?",
        ),
        (f"{BAKING}\nredisclose: 2", BODY, ":4: warning: `redisclose` is retired"),
        (f"{BAKING}\nthreshold: 2", BODY, ":4: warning: `threshold` is retired"),
        (f"{BAKING}\nscope: agnet", BODY, "did you mean `agent`?"),
        ("files: (a|aa)+$", BODY, ":2: warning: `(a|aa)+$` can take over 20 ms"),
        ("commands: ^ssh|", BODY, "it matches even an empty text"),
        ("commands: [git commit, git push]", BODY, "read as one character class"),
        ("commands: ^scp # copying", BODY, "the comment is part of the regex"),
        ("commands: “^scp”", BODY, "the curly quotes"),
        ("commands: |\n  ^ssh\n  ^scp", BODY, "the line break"),
        ("commands: ^scp\n  scope: agent", BODY, "an indented key below"),
        ("files: x\nrefire: 15", BODY, "15 whole context windows"),
        ("trigger: context-threshold\nthreshold: 0.8", BODY, "0.8% of the context"),
        ("pattern = ssh", BODY, "this file is not a way"),
        ("pattern: pr", BODY, ":2: warning: the pattern hits ordinary words: "),
        ("refire: normal", BODY, ":1: warning: nothing can fire this way"),
        ("description: x\nfiles: x", BODY, "a `description` with no `vocabulary`"),
        ("files: x\nrefire: norml", BODY, ":3: error: unknown refire preset `norml`; did you mean"),
        ("files: x\nmacro: append", BODY, ":3: warning: no macro.sh beside the way"),
        ("files: x\ntrigger: file-exists", BODY, "never fires without `path`"),
        ("files: x", "🎉" * 5001, "10,002 characters will be cut"),
        (BAKING, "```\nNothing but code.\n```", "late interaction cannot confirm it"),
    ],
    ids=lambda value: value[:20],
)
def test_what_makes_a_way_useless_is_named(user, keys, body, message):
    user.write_way("a", keys, body)
    [problem] = problems_in(user.ways)
    assert message in problem


def test_pattern_keep_allows_an_ordinary_word(user):
    user.write_way("a", r"pattern: \bcommit\b", BODY)
    assert problems_in(user.ways)
    user.write_way("a", "pattern: \\bcommit\\b\npattern_keep: commit", BODY)
    assert not problems_in(user.ways)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        (
            "a.golden.jsonl",
            '\n{"kind": "direct"}',
            "golden.jsonl:2: error: the row has no `prompt`",
        ),
        ("b.locales.jsonl", "", "rename it to a.locales.jsonl"),
        ("a.check.md", "---\nfiles: x\n---\nText", "there is no `## check` section"),
        ("a.check.md", "---\nfiles: (a|aa)+$\n---\n## check\nText", "a.check.md:2: warning"),
        ("a.locales.jsonl", '{"lang": "de", "description": "x", "vocabluary": "y"}', "rename"),
        ("postcheck.sh", "true\r\n", "Windows line ends"),
    ],
)
def test_a_bad_sidecar_is_named(user, name, text, message):
    user.write_way("a", BAKING, BODY)
    write(user.ways / "a" / name, text)
    [problem] = problems_in(user.ways)
    assert message in problem


def test_errors_exit_one_and_warnings_zero(user):
    write_way(user.project_ways, "a", "files: x\npatern: x", BODY)
    assert "a/a.md:3: warning" in ways("lint").stdout
    write_way(user.project_ways, "b", "pattern: (a", BODY)
    assert "1 error(s), 1 warning(s)" in ways("lint", user.project_ways, status=1).stdout
