"""Kinds of turn that share a way's words, with the starter and its default rule."""

import pytest

from support.claude import Claude
from support.programs import ways_json

pytestmark = pytest.mark.usefixtures("bundle")
TRACE = """ran it again and the settings page now shows an error:
TypeError: Cannot read properties of undefined (reading 'locale')
    at Settings (src/pages/Settings.tsx:41:18)
    at renderWithHooks (node_modules/react-dom/cjs/react-dom.js:15486:18)"""
PLAN = "Plan:\n2.1 Add the form\n2.2 Validate it\n2.3 Show a summary page\nThe first two are done."


def fired(text, *options):
    return ways_json("match", text, *options)["fired"]


@pytest.mark.parametrize("prompt", ["why do I get a 'Load failed' message when I submit", TRACE])
def test_a_report_of_a_fault_brings_debugging(prompt):
    assert "code/debugging" in fired(prompt)


@pytest.mark.parametrize(
    "prompt",
    [
        "we won't deploy today",
        "Don't commit this.",
        "do not write a readme",
        "there's no need to write tests for this",
        "forget about upgrading the dependencies",
        "there'll be no force push, not on my branch",
        "keep it unstaged, I don't want a commit",
        "<!-- Describe your commits, and squash each commit before merging -->\nhello",
        '<agent-message from="tester">this test is flaky and fails at random</agent-message>',
    ],
)
def test_a_refusal_or_words_that_are_not_the_users_bring_nothing(prompt):
    assert fired(prompt) == []


@pytest.mark.parametrize(
    "prompt", ["don't forget to open a pull request", "why not open a pull request?"]
)
def test_a_request_with_a_negative_word_is_no_refusal(prompt):
    assert "delivery/pull-requests" in fired(prompt)


@pytest.mark.parametrize(
    ("way", "arguments"),
    [
        ("agent/delegation", ["the chat agent should hand the ticket to the billing agent"]),
        ("delivery/dependencies/upgrades", ["ok, on to 2.3", "--response", PLAN]),
        ("ops/containers", ["clean the build output and rerun everything"]),
        ("agent/destructive", ["rm -rf dist node_modules", "--surface", "bash"]),
        ("agent/destructive", ["rm -rf dist node_modules"]),
    ],
)
def test_a_shared_word_is_not_enough(way, arguments):
    assert way not in fired(*arguments)


def test_removing_build_output_brings_no_check_either(user):
    assert Claude(user).bash("rm -rf dist node_modules").context == ""


@pytest.mark.parametrize(
    "command",
    ["rm -rf dist uploads", "rm -rf dist && rm -rf data", "rm -rf ../build", "rm -rf dist/.."],
)
def test_removing_more_than_build_output_is_still_destructive(command):
    assert "agent/destructive" in fired(command, "--surface", "bash")


@pytest.mark.parametrize(
    ("command", "hits"),
    [
        ("grep -rn agent-browser docs", False),
        ("git grep -A 3 agent-browser", False),
        ("git log --oneline --grep=agent-browser", False),
        ("git log -S agent-browser", False),
        ("gh search code agent-browser", False),
        ("find . -name agent-browser", False),
        ("find . -name x -exec agent-browser open {} +", True),
        ("rg -g '*.md' agent-browser | head", False),
        ("grep -q x log && agent-browser open", True),
        ("grep $(agent-browser url) log", True),
    ],
)
def test_a_word_that_is_only_searched_for_is_not_run(claude, user, command, hits):
    user.write_way("t/browser", "commands: agent-browser")
    assert bool(claude.bash(command).ways) == hits


def test_the_agents_first_words_get_one_second_look(user):
    claude = Claude(user)
    assert "flaky" not in claude.prompt("the checkout test is acting up, have a look").notice
    assert claude.bash("ls").context == ""
    claude.says("That test is flaky: it passes and fails at random. I'll find the race.", 1000)
    assert "code/testing/flaky" in claude.tool_ended().notice
    claude.says("Now I will write the commit message and commit the change.", 1100)
    assert claude.bash("ls").context == ""
