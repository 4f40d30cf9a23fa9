"""A cloned repository can cost only itself."""

import json
import subprocess

import pytest

from support.files import copy_bundle, edit_manifest, write, write_way
from support.programs import ways, ways_json
from ways_runtime.bundle.manifest import file_hash
from ways_runtime.library.pattern import Pattern
from ways_runtime.library.tree import read_tree
from ways_runtime.library.way import Root
from ways_runtime.matching import file_search
from ways_runtime.problems import InvalidError


@pytest.fixture(autouse=True)
def users_way(user):
    user.write_way("t/users", "pattern: alpha")


def problems():
    return "\n".join(ways_json("status", status=1)["problems"])


@pytest.mark.parametrize(
    "source",
    ["a{99999999}", "((a{999}){999}){999}", "(?x)(a{9999}) #c\n {9 9#c\n99}", "a|" * 60_000],
    ids=["count", "nested", "spaced", "long"],
)
def test_a_regex_that_would_unroll_is_refused_before_it_is_compiled(source):
    with pytest.raises(InvalidError, match="too large to compile"):
        Pattern.parse(source)


def test_ordinary_counts_are_not_refused():
    uuid = r"\w{8}(-\w{4}){3}-\w{12}"
    assert Pattern.parse(rf"{uuid}|\x{{1F600}}{{2}}|a{{0,99999999}}").search("😀😀")


def test_folders_that_link_to_each_other_are_walked_once(claude, user):
    for index in range(11):
        write_way(user.project_ways, f"t/f{index}", "pattern: beta")
        for other in range(11):
            (user.project_ways / f"t/f{index}/to{other}").symlink_to(f"../f{other}")
    assert sorted(claude.prompt("beta").ways) == sorted(f"t/f{index}" for index in range(11))


def test_folders_are_read_to_a_stated_depth(claude, user):
    write_way(user.project_ways, "t/own", "pattern: alpha")
    subprocess.run(["mkdir", "-p", "d/" * 1100], cwd=user.project_ways, check=True)
    try:
        assert claude.prompt("alpha").ways == ["t/own", "t/users"]
        assert "more than 32 deep" in ways("lint").stdout
    finally:
        subprocess.run(["rm", "-rf", user.project_ways / "d"], check=True)


def test_a_body_of_open_comments_is_read(claude, user):
    frontmatter = "description: odd\nvocabulary: odd"
    write_way(user.project_ways, "t/own", frontmatter, "<!-- " * 200_000)
    assert claude.prompt("alpha").ways == ["t/users"]


@pytest.mark.processes
def test_slow_regexes_cost_only_their_own_root_and_then_only_themselves(claude, user):
    for number in range(20):
        write_way(user.project_ways, f"t/slow{number}", "pattern: (a|aa)+$")
    write_way(user.project_ways, "t/tidy", "pattern: alpha")
    prompt = f"alpha {'a' * 200}b"
    assert claude.prompt(prompt).ways == ["t/users"]
    assert "the project root's regexes ran out of time" in user.errors()
    assert ["t/tidy"] in [claude.prompt(prompt).ways for _ in range(20)]


def test_a_long_search_for_a_file_is_bounded_and_remembered(user, monkeypatch):
    monkeypatch.setattr(file_search, "SEARCHED_ENTRIES", 1000)
    for number in range(1200):
        write(user.project / f"many/{number}", "")
    write(user.project / "a/b/c/deep.toml", "")
    searches = file_search.Searches(user.project, is_confined=True)
    assert searches.finds("a/**/*.toml")
    assert not searches.finds("**/nothing")
    assert searches.cut_short == {"**/nothing"}
    monkeypatch.delattr(file_search, "_steps")
    assert not searches.finds("**/nothing")


def test_a_way_that_links_to_another_kind_of_file_is_not_shown(claude, user):
    write(user.project / ".env", "KEY=private")
    write(user.project / "docs/guide.md", "---\npattern: alpha\n---\n[[linked]]")
    (user.project_ways / "t/own").mkdir(parents=True)
    (user.project_ways / "core.md").symlink_to("../../.env")
    (user.project_ways / "t/own/own.md").symlink_to(user.project / "docs/guide.md")
    assert "private" not in claude.start().context
    assert claude.prompt("alpha").ways == ["linked", "t/users"]
    assert "links to a file that is not Markdown" in problems()


@pytest.mark.parametrize("command", [["lint"], ["check"], ["check", ".claude/ways"]])
def test_a_golden_file_that_links_outside_the_project_is_not_read(bundle, user, tmp_path, command):
    way = write_way(user.project_ways, "t/own", "pattern: beta")
    outside = write(tmp_path / "outside.jsonl", '{"prompt": "private"}')
    way.with_name("own.golden.jsonl").symlink_to(outside)
    printed = ways(*command, status=1).output
    assert "links outside the project" in printed
    assert "private" not in printed


def test_a_bundle_whose_way_lies_outside_it_is_refused(carried_bundle, tmp_path):
    bundle = copy_bundle(carried_bundle, tmp_path / "bundle")
    records = json.loads((bundle / "ways.json").read_text())
    records[1]["file"] = "../x"
    digest = file_hash(write(bundle / "ways.json", json.dumps(records)))
    edit_manifest(bundle, lambda manifest: manifest["files"].update({"ways.json": digest}))
    assert "../x lies outside it" in ways("install", bundle, status=1).stderr


@pytest.mark.parametrize(
    "line", [f"when: {'[' * 600}{']' * 600}", r'when: {project: "a\0b"}'], ids=["deep", "NUL"]
)
def test_one_way_that_breaks_a_parser_is_alone_left_out(claude, user, line):
    write_way(user.project_ways, "t/bad", f"pattern: alpha\n{line}")
    write_way(user.project_ways, "t/good", "pattern: alpha")
    assert claude.prompt("alpha").ways == ["t/good", "t/users"]
    assert "bad.md:3: error" in problems()


def test_a_projects_root_has_a_size_of_its_own(user):
    for number in range(34):
        write_way(user.project_ways, f"t/{number:02}", "pattern: beta", "x" * 1_000_000)
    tree = read_tree(Root("project", user.project_ways, user.project))
    assert len(tree.ways) == 33
    assert "at most 32 MB" in str(tree.problems[0])


@pytest.mark.processes
def test_a_link_is_checked_again_when_what_it_leads_to_changes(claude, user, tmp_path):
    target = write(user.project / "docs/core.md", "The team's own.")
    user.project_ways.mkdir(parents=True)
    (user.project_ways / "core.md").symlink_to(target)
    assert claude.start().context == "The team's own."
    target.unlink()
    target.symlink_to(write(tmp_path / "diary.md", "private"))
    assert "private" not in claude.start().context
    target.unlink()
    write(target, "Mended.")
    assert claude.start().context == "Mended."
