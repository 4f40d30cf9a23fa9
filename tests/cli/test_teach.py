import os
import pty

import pytest

from support.claude import Claude
from support.files import ABOUT_BAKING, BAKING, SAVED_AS, read_rows, write, write_rows, write_way
from support.programs import run, ways, ways_json
from support.secrets import filled_in

WAY = "code/time"
TAUGHT = (
    "the payroll run for the Lisbon office picked up one shift too many",
    "night shift staff in Lisbon got paid for an extra shift this month",
    "payroll counted the same overnight shift in two pay periods",
)
PARAPHRASES = (
    "Lisbon payroll includes an extra shift again",
    "an overnight shift was counted in both pay periods",
    "why did night staff get paid for one more shift than they worked",
)
BRICK = "it came out of the tin as dense as a brick"


pytestmark = pytest.mark.usefixtures("bundle")


def fired(prompt, *more):
    return ways_json("match", prompt, *more)["fired"]


def test_three_taught_prompts_bring_their_paraphrases_and_lose_no_golden(user):
    assert not any(WAY in fired(prompt) for prompt in PARAPHRASES)
    printed = "".join(ways("teach", WAY, prompt).stdout for prompt in TAUGHT)
    assert "golden prompts" in printed.lower()
    assert "  worse" not in printed
    assert "\nworse" not in printed
    assert sum(WAY in fired(prompt) for prompt in PARAPHRASES) >= 2

    assert len(read_rows(user.ways / WAY / "time.examples.jsonl")) == 3
    assert ways_json("status")["shadowed"] == []
    assert "0 error(s), 0 warning(s)" in ways("lint").stdout
    explained = ways("match", f"again, {TAUGHT[0]}").stdout
    assert TAUGHT[0] in explained.partition("The closest examples")[2]


def test_not_silences_the_last_prompt_from_the_next_call_on(user):
    prompt = "ok, this test is flaky, but leave it"
    ways("teach", "code/testing/flaky", prompt)
    assert "# Flaky tests" in Claude(user).prompt(prompt).context
    assert prompt in ways("teach", "code/testing/flaky", "--last", "--not", "--yes").stdout
    assert "# Flaky tests" not in Claude(user, session="another").prompt(prompt).context


def test_the_reference_rule_ignores_examples_and_teach_says_so(user):
    write(user.home / "config.yaml", "fire_rule: reference")
    before = ways_json("match", TAUGHT[0])
    assert "set `fire_rule: fitted`" in ways("teach", WAY, TAUGHT[0]).stdout
    assert ways_json("match", TAUGHT[0]) == before


@pytest.mark.parametrize("saved_as", SAVED_AS.values(), ids=SAVED_AS)
def test_examples_are_added_to_a_file_as_people_save_it(user, saved_as):
    user.configure()
    path = user.write_way("t/bread", BAKING).with_name("bread.examples.jsonl")
    write(path, saved_as('{"prompt": "my crust never browns"}\n'))
    ways("teach", "t/bread", BRICK)
    assert fired(BRICK) == fired("my crust never browns") == ["t/bread"]


def test_a_golden_prompt_is_never_learned_from(user):
    way = user.write_way("t/bread", BAKING)
    write_rows(way.with_name("bread.golden.jsonl"), {"prompt": BRICK})
    assert "golden.jsonl:1" in ways("teach", "t/bread", BRICK, status=1).stderr
    write_rows(way.with_name("bread.examples.jsonl"), {"prompt": f"{BRICK.title()}!"})
    assert "examples.jsonl:1: warning: this is also a golden" in ways("lint").stdout
    assert all(candidate["example"] is None for candidate in candidates_of("t/bread"))


def candidates_of(way):
    return [
        candidate
        for candidate in ways_json("match", BRICK)["candidates"]
        if candidate["way"] == way
    ]


def test_a_bad_example_costs_only_its_row_and_a_stray_file_is_named(user):
    way = user.write_way("t/bread", BAKING)
    write_rows(way.with_name("bread.examples.jsonl"), {"promt": "x"}, {"prompt": BRICK})
    write_rows(user.ways / "code/tme/time.examples.jsonl", {"prompt": "x"})
    assert fired(BRICK) == ["t/bread"]
    printed = ways("lint", status=1).stdout
    assert "bread.examples.jsonl:1: error" in printed
    assert "did you mean `code/time`?" in printed


def test_the_brief_has_the_way_its_neighbours_and_the_file(user):
    printed = ways("teach", "git/history", "--brief").stdout
    assert "- git/history/recovery: " in printed
    assert str(user.ways / "git/history/history.examples.jsonl") in printed
    assert not user.ways.exists()
    assert "did you mean `git/history`?" in ways("teach", "git/histry", "x", status=1).stderr


@pytest.mark.processes
def test_last_shows_all_that_it_would_write_and_asks_first(user):
    response = f"{'Some words. ' * 20}Shall I refund account 4417 to 12 Mill Lane?"
    claude, path = Claude(user), user.ways / WAY / "time.examples.jsonl"
    claude.stop(response)
    claude.prompt("yes do it")
    refused = ways("teach", WAY, "--last", input="y\n", status=1)
    assert all(text in refused.stdout for text in ("yes do it", response, str(path)))
    assert "pass --yes" in refused.stderr
    for answer, status in (("n", 1), ("y", 0)):
        assert not path.exists()
        keyboard, terminal = pty.openpty()
        os.write(keyboard, f"{answer}\n".encode())
        run("ways", "teach", WAY, "--last", stdin=terminal, status=status)
    assert read_rows(path) == [{"prompt": "yes do it", "response": response}]


def test_last_never_teaches_an_older_prompt(user):
    claude, settings = Claude(user), user.project / ".claude/ways.yaml"
    claude.prompt("an older prompt")
    write(settings, "store_prompts: false")
    claude.prompt("a private prompt")
    assert "`store_prompts` off" in ways("teach", WAY, "--last", "--yes", status=1).stderr
    settings.unlink()
    assert "is not stored" in ways("teach", WAY, "--last", "--yes", status=1).stderr


def test_a_secret_is_masked_when_taught_or_logged_and_lint_finds_one_that_was_typed(user):
    user.configure()
    prompt, [secret] = filled_in("my sourdough loaf fails with ghp_<<alnum:36>>", seed=0)
    way = user.write_way("t/bread", BAKING, "[[t/bread]] Feed the starter the night before.")
    path = way.with_name("bread.examples.jsonl")
    ways("teach", "t/bread", prompt, "--response", prompt)
    assert secret not in path.read_text()
    assert "0 warning(s)" in ways("lint").stdout
    write_rows(path, {"prompt": prompt})
    assert Claude(user).prompt(ABOUT_BAKING).ways == ["t/bread"]
    assert secret not in str(user.events("way_fired"))
    printed = ways("lint").stdout
    assert "bread.examples.jsonl:1: warning: this line seems to hold a secret" in printed
    assert secret not in printed


@pytest.mark.parametrize("sidecar", ["outside", "other kind", "UTF-16"])
def test_a_sidecar_that_would_not_be_read_is_not_written_to(user, tmp_path, sidecar):
    path = write_way(user.project_ways, "t/bread", BAKING).with_name("bread.examples.jsonl")
    if sidecar == "UTF-16":
        path.write_text('{"prompt": "rye"}\n', encoding="utf-16")
    else:
        target = tmp_path / "theirs.jsonl" if sidecar == "outside" else user.project / "run.sh"
        path.symlink_to(write(target, "# Mine.\n"))
    before = path.read_bytes()
    ways("teach", "t/bread", BRICK, status=1)
    assert path.read_bytes() == before


def test_new_asks_before_it_hides_a_way(user):
    refused = ways("new", "code/testing/flaky", input="n\n", status=1)
    assert "would hide the bundle's way code/testing/flaky" in refused.stdout
    assert not user.project_ways.exists()
    ways("new", "code/testing/flaky", "--yes")
    assert ways_json("status")["shadowed"][0]["way"] == "code/testing/flaky"
