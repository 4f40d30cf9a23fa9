"""`ways new`, `check` and `diff`, with no pipeline."""

import pytest

from support.documents import ABOUT_SNAPSHOTS, SNAPSHOTS, write_repository
from support.files import ABOUT_BAKING, BAKING, BAKING_BODY, write, write_rows, write_way
from support.programs import run, ways, ways_json

BIKES = "description: repairing a bicycle\nvocabulary: bike chain tyre puncture brakes"
GIT = ("git", "-c", "user.name=test", "-c", "user.email=test@example.com")


@pytest.fixture
def library(bundle, user):
    """A repository as far as these commands can tell."""
    root = user.project / "data/ways"
    write(user.project / "params.yaml", "runtime: {fire_rule: fitted}")
    bread = write_way(root, "bread", BAKING, BAKING_BODY)
    write_rows(bread.with_name("bread.golden.jsonl"), {"prompt": ABOUT_BAKING})
    write_way(root, "bikes", BIKES, "Patch the tyre, then oil the chain.")
    return root


def test_a_new_way_lints_clean_in_the_nearest_root_and_is_never_written_over(user):
    assert "ways check" in ways("new", "billing/credit-notes").stdout
    ways("new", "mine", "--user", "--description", "a: b # c")
    assert (user.project_ways / "billing/credit-notes/credit-notes.golden.jsonl").exists()
    assert "2 way(s) loaded, 0 error(s), 0 warning(s)" in ways("lint").stdout
    assert "already holds" in ways("new", "billing/credit-notes", status=1).stderr
    assert "cannot be" in ways("new", "../up", status=1).stderr


def test_a_new_way_is_not_written_through_a_link_that_leaves_the_project(user, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    user.project_ways.parent.mkdir()
    user.project_ways.symlink_to(tmp_path / "elsewhere")
    assert "links outside the project" in ways("new", "team/x", status=1).stderr
    assert not any((tmp_path / "elsewhere").iterdir())


def test_check_warns_of_a_way_with_no_goldens_and_fails_one_that_misses_them(library):
    assert "no golden prompt tests bikes" in ways("check").stdout
    write_rows(library / "bikes/bikes.golden.jsonl", {"prompt": "bake me a sourdough loaf"})
    printed = ways("check", status=1).stdout
    assert "FAIL: bikes" in printed
    assert "bikes.golden.jsonl:1" in printed
    assert "ways teach bikes" in printed
    worst = ways_json("check", status=1)["ways"][0]
    assert (worst["way"], worst["fired"], worst["taken_by"]) == ("bikes", 0, "bread")
    write(library.parents[1] / "params.yaml", "gate: {way_floor: 0}")
    ways("check")


def test_check_fails_on_a_broken_pin_and_on_a_lint_error(library):
    pin = {"prompt": "bake a sourdough loaf", "expect": [], "forbid": ["bread"]}
    pins = write_rows(library.with_name("probes") / "pins.jsonl", pin)
    assert "`bread` is forbidden but fired" in ways("check", status=1).stdout
    pins.unlink()
    write_way(library, "bad", "pattern: (a")
    assert "bad.md:2: error" in ways("check", status=1).stdout


@pytest.mark.parametrize("key", ["when: {file_exists: manage.py}", "scope: subagent"])
def test_a_golden_is_tried_where_its_way_applies(library, key):
    write_way(library, "bread", f"{BAKING}\n{key}", BAKING_BODY)
    assert ways_json("check")["failures"] == []


def test_check_needs_no_installation(library, user, monkeypatch):
    monkeypatch.delenv("WAYS_BUNDLE")
    assert ways_json("check")["passes"]
    assert not user.claude.exists()


def test_diff_shows_what_an_edit_changes_as_plain_text(library):
    write_rows(library / "golden-none.jsonl", {"prompt": "say <b>hello</b> | wave"})
    linked = write_way(library.with_name("shared"), "linked", "pattern: zebra")
    (library / "linked").symlink_to(linked.parent)
    for command in (["init"], ["add", "."], ["commit", "--message", "First"]):
        run(*GIT, *command)
    assert "0 of 2 decisions change" in ways("diff").stdout
    write_way(library, "greet", "pattern: hello", "Be polite.")
    changed = ways_json("diff")
    assert changed["added"] == ["greet"]
    [decision] = changed["decisions"]
    assert (decision["verdict"], decision["gained"]) == ("worse", ["greet"])
    assert changed["characters"]["after"] - changed["characters"]["before"] == len("Be polite.")
    assert r"say &lt;b&gt;hello&lt;/b&gt; \| wave" in ways("diff", "--markdown").stdout
    assert "cannot find `nowhere`" in ways("diff", "nowhere", status=1).stderr


@pytest.fixture
def committed_project(bundle, user):
    write_repository(user.project)
    bread = write_way(user.project_ways, "bread", BAKING, BAKING_BODY)
    write_rows(bread.with_name("bread.golden.jsonl"), {"prompt": ABOUT_BAKING})
    turn = {"prompt": ABOUT_SNAPSHOTS, "expect": [], "split": "test"}
    write_rows(user.project_ways / "turns.jsonl", turn)
    for command in (["add", "."], ["commit", "--message", "First"]):
        run(*GIT, *command)
    return user.project


def test_diff_sees_the_projects_settings_and_documents_as_they_were(committed_project):
    def lost():
        return [way for decision in ways_json("diff")["decisions"] for way in decision["lost"]]

    write(committed_project / "docs/new.md", "# Lunch\n\nThe canteen opens at noon on weekdays.")
    assert lost() == []
    ways("mute", "bread", "--project")
    assert lost() == ["bread"]
    (committed_project / "docs/testing.md").unlink()
    assert sorted(lost()) == ["bread", SNAPSHOTS]


def test_a_muted_way_fails_no_check_and_is_not_listed_as_a_document(committed_project):
    ways("mute", "bread")
    assert "muted, and so not tested: bread" in ways("check").stdout
    assert not ways_json("status")["documents"]["left_out"]


def test_in_a_repository_match_uses_the_ways_on_disk(library, bundle, monkeypatch):
    monkeypatch.delenv("WAYS_BUNDLE")
    library.with_name("bundle").symlink_to(bundle)
    printed = ways("match", ABOUT_BAKING)
    assert "Fired: bread" in printed.stdout
    assert "as they are on disk" in printed.stderr


def test_core_ways_switches_off_the_bundles_alone(bundle, user):
    user.write_way("git/ours", "pattern: commit")
    write(user.home / "config.yaml", "core_ways: false")
    printed = ways("match", "write the commit message")
    assert "Fired: git/ours (" in printed.stdout


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("files: infra/*.tf", "looks like a glob"),
        ("files: **/*.tf", "under `globs`"),
        ("pattern: /deploy/i", "slashes and flags"),
        ("pattern: `deploy`", "backticks"),
        ("pattern: force\u00a0push", "no-break space"),
    ],
)
def test_lint_names_a_regex_written_in_another_habit(user, line, message):
    user.write_way("t/a", line)
    assert message in run("sh", "-c", "ways lint; true").stdout
