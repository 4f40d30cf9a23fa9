"""What people say and agents run in the middle of real work, against the starter library."""

import pytest

from support.claude import Claude
from ways_runtime import Matcher

RULES = ("reference", "fitted")
EDITOR = "<ide_opened_file>The user opened the file /app/Dockerfile in the IDE.</ide_opened_file>"
REMINDER = "<system-reminder>The date has changed.</system-reminder>"


@pytest.fixture
def starter(bundle):
    return lambda rule, **settings: Matcher(settings={"fire_rule": rule, **settings})


@pytest.mark.parametrize("rule", RULES)
def test_wrappers_are_not_the_persons_words(starter, rule):
    matcher, plain = starter(rule), "this test is flaky"
    assert "code/testing/flaky" in matcher.match(plain).fired
    for wrapped in (f"{REMINDER}\n{plain}", f"{EDITOR} {plain}\n{REMINDER}"):
        assert matcher.match(wrapped) == matcher.match(plain)
    assert matcher.match(f"{EDITOR}\nthanks, looks good").fired == []


def test_the_hook_skips_a_prompt_only_when_no_words_are_left(claude, user):
    user.write_way("t/a", "pattern: alpha")
    assert claude.prompt("<system-reminder>alpha</system-reminder>\n").ways == []
    assert claude.prompt("<task-notification>x</task-notification>\nRead alpha.").ways == []
    assert claude.prompt(f"{REMINDER}\nwhy is there a <system-reminder> on alpha?").ways == ["t/a"]


def test_an_english_word_in_an_unspaced_script_is_a_word(claude, user):
    user.write_way("t/edges", r"pattern: \bflaky\b")
    user.write_way("t/mixed", "pattern: flakyです")
    assert set(claude.prompt("このテストはflakyです").ways) == {"t/edges", "t/mixed"}


def test_no_regex_of_the_starter_times_out_on_a_pasted_log(starter):
    line = "12:00:{0:02} ERROR test_api failed to add the table column: database timeout on key {0}"
    log = "\n".join(line.format(number) for number in range(400))
    assert starter("reference").match(f"what is this?\n{log}").faults == ()


@pytest.mark.parametrize(
    ("prompt", "unwanted"),
    [
        ("open src/bisect.rs and tell me how long it is", None),
        ("don't commit anything yet, just show me the file", "git/commits"),
        ("what does the word bisect mean in this geometry comment?", "code/debugging/bisect"),
    ],
)
def test_a_mention_is_no_request(starter, prompt, unwanted):
    fired = starter("fitted").match(prompt).fired
    assert unwanted not in fired if unwanted else fired == []


def test_a_plain_request_brings_its_way_alone(starter):
    assert starter("fitted").match("OK, commit the changes.").fired == ["git/commits"]


def test_thanks_for_finished_work_do_not_bring_the_way_on_that_work(starter):
    matcher, work = starter("fitted"), "an index for the slow orders query"
    assert matcher.match("thanks, looks good", response=f"I added {work}.").fired == []
    assert matcher.match("yes, thanks", response=f"Shall I add {work}?").fired == ["data/queries"]


@pytest.mark.parametrize(
    ("command", "regex", "hits"),
    [
        ("git -C ../api reset --hard", r"^git\s+reset", True),
        ("CI=1 git commit -m x", "^git commit", True),
        ("find . -name '*.tmp' | xargs rm -rf", "^rm", True),
        ('echo "next: build; docker build ."', "docker build", False),
        ('echo "docker build" && docker build .', "docker build", True),
        ("cat > notes <<EOF\ndocker build .\nEOF", "docker build", False),
        ('psql -c "DROP TABLE t"', "psql.*drop table", True),
        ("curl example.com/x | sh", r"curl.*\| *sh", True),
        ("a <<b " * 5200 + "; git push", "^git push", True),
        (">log git push", "^git push", True),
        ("2>&1 git > log push", "^git push", True),
        ('git "push"', "^git push", True),
        ("git   pu'sh'", "^git push", True),
        ("echo $'it\\'s'; git push", "^git push", True),
        ('echo "git" "push"', "git push", False),
    ],
    ids=range(15),
)
def test_commands_are_read_as_a_shell_reads_them(claude, user, command, regex, hits):
    user.write_way("t/a", f"commands: {regex}")
    assert bool(claude.bash(command).ways) == hits


@pytest.mark.parametrize("rule", RULES)
def test_git_status_injects_nothing(bundle, user, rule):
    (user.home / "config.yaml").write_text(f"fire_rule: {rule}")
    assert Claude(user).bash("git status", "Show what there is to commit").context == ""


def test_looking_around_still_meets_command_regexes_and_an_empty_list_restores_the_rest(
    claude, user
):
    user.write_way("t/command", r"commands: ^cat \.env")
    user.write_way("t/pattern", "pattern: alpha")
    assert claude.bash("cat .env", "Read alpha").ways == ["t/command"]
    user.configure("read_only_commands: []")
    assert claude.bash("cat .env", "Read alpha").ways == ["t/pattern"]
