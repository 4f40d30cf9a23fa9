"""Finding a project's documents, and cutting them into sections."""

from pathlib import Path

import pytest

from support.documents import TESTING, write_repository
from support.files import SAVED_AS, write
from support.programs import ways, ways_json
from ways_runtime.library.documents.sections import sections_of
from ways_runtime.library.way import Root
from ways_runtime.matching.sections import best_sentence

PROSE = "These are some words of guidance."


def cut(text, file="a.md"):
    return sections_of(text, file, Root("project", Path()))


@pytest.fixture
def found(bundle, user):
    write_repository(user.project)
    return lambda: ways_json("status")["documents"]


def test_a_section_has_its_lines_and_headings_and_an_id_that_survives_other_edits():
    snapshots, carriers, _ = cut(TESTING)
    assert (snapshots.id, snapshots.lines) == ("documents/a.md#snapshots", (3, 6))
    assert snapshots.headings == ("Testing", "Snapshots")
    edited = cut(TESTING.replace("## Snapshots", f"## New\n\n{PROSE}\n\n## Snapshots"))
    assert (edited[2].id, edited[2].body) == (carriers.id, carriers.body)


@pytest.mark.parametrize("saved", SAVED_AS)
def test_a_document_as_people_save_it_gives_the_same_text(found, user, saved):
    clean = ways("show", "testing.md#snapshots").stdout
    write(user.project / "docs/testing.md", SAVED_AS[saved](TESTING))
    assert ways("show", "testing.md#snapshots").stdout.split("\n")[1:] == clean.split("\n")[1:]


def test_only_real_headings_cut():
    text = (
        f"---\ntitle: Guide\n---\n{PROSE}\n\n```sh\n# a comment\n```\n\nOther\n-----\n\n{PROSE}\n"
    )
    first, second = cut(text)
    assert "# a comment" in first.body
    assert "title:" not in first.body
    assert (first.headings, second.headings[-1]) == (("Guide",), "Other")


def test_the_imports_of_mdx_are_no_guidance():
    [section] = cut(f"import Tabs from '@theme/Tabs'\n\n# Setup\n\n{PROSE}\n", "a.mdx")
    assert "Tabs" not in section.body


@pytest.mark.parametrize("item", ["- Rule {} is to be kept.", "Rule {} is to be kept.\n"])
def test_long_text_with_no_headings_is_cut_between_its_items_and_loses_none(item):
    sections = cut("\n".join(item.format(n) for n in range(300)))
    assert len({section.id for section in sections}) == len(sections) > 3
    assert max(len(section.body) for section in sections) < 1700
    assert sum(section.body.count("is to be kept.") for section in sections) == 300


def test_each_part_of_a_long_table_names_its_columns():
    rows = "".join(f"| service {n} | the team number {n} |\n" for n in range(200))
    sections = cut(f"# Owners\n\n| Service | Team |\n|---|---|\n{rows}")
    assert len(sections) > 3
    assert all("| Service | Team |" in section.body for section in sections)


def test_status_names_what_is_left_out_and_why(found, user, tmp_path):
    for name in ("CHANGELOG.md", "vendor/x/README.md", "examples/a/README.md", "misc/notes.md"):
        write(user.project / name, PROSE)
    write(user.project / "docs/private.md", PROSE)
    write(user.project / ".gitignore", "docs/private.md")
    (user.project / "docs/outside.md").symlink_to(write(tmp_path / "secret.md", PROSE))
    documents = found()
    assert len(documents["files"]) == 4
    assert documents["left_out"] == {
        "CHANGELOG.md": "a changelog, a licence or a form",
        "docs/outside.md": "it links outside the project",
        "examples/a/README.md": "an example or a fixture",
        "misc/notes.md": "nothing links to it",
        "vendor/x/README.md": "vendored",
    }
    assert "vendored: vendor/x/README.md" in ways("status").stdout


def test_a_link_or_the_docs_setting_adds_a_file_and_the_setting_removes_one(found, user):
    for name in ("misc/linked.md", "misc/added.md"):
        write(user.project / name, f"{PROSE} {name[5:-3]}")
    write(user.project / "CONTRIBUTING.md", "Read [the notes](misc/linked.md) before you start.")
    write(user.project / ".claude/ways.yaml", "docs: [misc/added.md, '!docs/rel*']")
    files = found()["files"]
    assert {"misc/linked.md", "misc/added.md"} <= set(files)
    assert "docs/releasing.md" not in files


def test_copies_of_a_text_are_one_section(found, user):
    before = found()["sections"]
    write(user.project / "docs/copy.md", TESTING)
    (user.project / "CLAUDE.md").symlink_to("AGENTS.md")
    assert found()["sections"] == before


def test_documents_can_be_switched_off(found, user):
    write(user.home / "config.yaml", "read: [skills]")
    assert found()["files"] == []


def test_a_pointers_sentence_loses_emphasis_and_keeps_every_path(tmp_path):
    text = "# Tests\n\n**Never** edit `tests/__golden__`, `billing/**/*.py` or shop/__init__.py."
    [section] = sections_of(text, "a.md", Root("project", tmp_path))
    assert best_sentence(section, "golden") == (
        "Never edit `tests/__golden__`, `billing/**/*.py` or shop/__init__.py."
    )
