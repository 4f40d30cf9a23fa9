"""The resident reads and embeds in the background."""

import pytest

from support.files import ABOUT_BAKING, BAKING, BAKING_BODY, write, write_way
from support.programs import eventually, ways_json
from ways_runtime.library.tree import TreeReader
from ways_runtime.library.way import Root

pytestmark = pytest.mark.processes


def test_a_large_root_is_embedded_with_no_calls_and_an_edit_to_it_goes_live(claude, user):
    for number in range(250):
        user.write_way(f"t/n{number}", f"description: topic {number}\nvocabulary: n{number}")
    user.write_way("t/z-bread", BAKING, f"[[bread]] {BAKING_BODY}")
    user.write_way("t/regex", "pattern: alpha")
    assert ways_json("status")["waiting_to_be_embedded"] == 251
    eventually(lambda: claude.prompt("alpha").ways == ["t/regex"])
    eventually(lambda: ways_json("status")["waiting_to_be_embedded"] == 0, seconds=120)
    eventually(lambda: claude.prompt(ABOUT_BAKING).ways == ["bread"])
    user.write_way("t/n7", "commands: beta")
    eventually(lambda: claude.bash("beta").ways == ["t/n7"])


def test_an_edit_costs_its_own_folder_alone(tmp_path):
    for name in "abc":
        write_way(tmp_path / "root", name, "pattern: alpha")
    reader = TreeReader(Root("user", tmp_path / "root"))
    before = reader.read()
    assert reader.read() is before
    write_way(tmp_path / "root", "b", "pattern: longer beta")
    after = reader.read()
    assert [old is new for old, new in zip(before.ways, after.ways, strict=True)] == [1, 0, 1]


def test_what_there_was_no_time_for_is_read_next_time(tmp_path):
    write_way(tmp_path / "root", "a", "pattern: alpha")
    reader = TreeReader(Root("user", tmp_path / "root"))
    assert reader.read(seconds=0).unread == 1
    assert [way.id for way in reader.read().ways] == ["a"]


def test_among_rules_that_share_a_folder_an_edit_costs_its_own_file(tmp_path):
    for name in "abc":
        write(tmp_path / f"root/{name}.mdc", "Text.")
    reader = TreeReader(Root("user", tmp_path / "root"))
    before = reader.read()
    write(tmp_path / "root/b.mdc", "Other text.")
    write(tmp_path / "root/d.mdc", "Text.")
    after = reader.read()
    assert [old is new for old, new in zip(before.ways, after.ways[:3], strict=True)] == [1, 0, 1]
