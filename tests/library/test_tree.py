import unicodedata

import pytest

from support.files import BAKING, SAVED_AS, write, write_rows, write_way
from ways_runtime.library.library import Library
from ways_runtime.library.tree import read_tree
from ways_runtime.library.way import Root
from ways_runtime.limits import FILE_BYTES, LIBRARY_WAYS

WAY = f"---\n{BAKING}\npattern: \\bloaf\\b\nscope: agent, subagent\n---\n# Bread\n\nKnead it.\n"
LOCALES = '{"lang": "de", "description": "Brot backen", "vocabulary": "Teig Ofen"}\n'
CHECK = "---\ncommands: ^bake\n---\n## anchor\nBread.\n## check\nIs it risen?\n"


@pytest.fixture
def root(tmp_path):
    return tmp_path / "my wäys"


def read(root, **options):
    return read_tree(Root("user", root, **options))


def ids(tree):
    return [way.id for way in tree.ways]


def test_a_ways_id_is_its_folder_and_other_files_are_passed_over(root):
    write_way(root, "food/bread", BAKING, file="anything.md")
    write(root / "food/bread/README.md", "Notes.")
    (root / "food/bread/old-notes.md").write_bytes("Notes in UTF-16.".encode("utf-16"))
    for folder in (".git/x", "node_modules/x", "food/bread.bak", "food/bread~"):
        write_way(root, folder, BAKING)
    tree = read(root)
    assert ids(tree) == ["food/bread"]
    assert not tree.problems


@pytest.mark.parametrize("saved", SAVED_AS.values(), ids=SAVED_AS)
def test_a_way_and_its_sidecars_read_the_same_however_they_were_saved(root, saved):
    def ways_in(folder, spell):
        for name, text in {"b.md": WAY, "b.locales.jsonl": LOCALES, "b.check.md": CHECK}.items():
            write(folder / "bread" / name, spell(text))
        return read(folder).ways

    [clean] = ways_in(root / "clean", str)
    assert clean.locales
    assert clean.check
    assert ways_in(root / "saved", saved) == [clean]


def test_names_keys_and_values_may_be_in_any_case(root):
    folder = root / unicodedata.normalize("NFD", "Crème brûlée")
    write(folder / "Bread.MD", WAY.replace("scope: agent, subagent", "Scope: Agent, SUBAGENT"))
    write(folder / "bread.Locales.JSONL", LOCALES.replace('"lang": "de"', '"Lang": "DE"'))
    [way] = read(root).ways
    assert way.id == "Crème brûlée"
    assert way.triggers.scopes == ("agent", "subagent")
    assert way.locales[0].lang == "de"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("b.md", WAY.encode("utf-16"), "b.md:1: error: the file is not UTF-8; save it as UTF-8"),
        ("b.md", WAY.encode("utf-16-le"), "b.md:1: error: the file holds NUL bytes; save it as"),
        ("b.md", f"{WAY}é".encode("cp1252"), "b.md:10: error: the file is not UTF-8"),
        ("b.md", b"---\n\npattern: (a\n---\n", "b.md:3: error: `pattern`: bad regex `(a`"),
        ("c.md", WAY.encode(), "c.md:1: error: a second way in the folder of b.md"),
        ("b.locales.jsonl", b'\n{"lang": "de"}', "jsonl:2: error: the row has no `description`"),
        ("b.locales.jsonl", "{“lang”: 1}".encode(), "jsonl:1: error: not JSON"),
    ],
)
def test_an_error_names_its_place_and_costs_that_way_alone(root, name, content, message):
    write(root / "bad/b.md", WAY)
    write(root / "good/b.md", WAY)
    (root / "bad" / name).write_bytes(content)
    tree = read(root)
    assert ids(tree) == ["good"]
    [error] = tree.problems
    assert message in str(error)


@pytest.mark.parametrize("name", ["b.md", "b.locales.jsonl", "b.check.md"])
def test_a_file_over_the_limit_is_refused_by_name(root, name):
    files = {"b.md": WAY, "b.locales.jsonl": LOCALES, "b.check.md": CHECK}
    for each, text in files.items():
        write(root / "bread" / each, text)
    write(root / "bread" / name, files[name].ljust(FILE_BYTES))
    assert ids(read(root)) == ["bread"]
    write(root / "bread" / name, files[name].ljust(FILE_BYTES + 1))
    [error] = read(root).problems
    assert f"{name}:1: error: not a regular file of at most 1 MB" in str(error)


@pytest.mark.long
def test_a_library_over_the_limit_is_refused_with_its_count(root):
    for number in range(LIBRARY_WAYS + 1):
        write(root / str(number) / "w.md", "---\npattern: a\n---\n")
    tree = read(root)
    assert not tree.ways
    assert "20,001 ways, and a library holds at most 20,000" in str(tree.problems.errors[0])


def test_links_are_followed_but_not_in_circles_or_out_of_a_project(root, tmp_path):
    write_way(tmp_path / "elsewhere", "bread", BAKING)
    write_way(root, "own", BAKING)
    (root / "linked").symlink_to(tmp_path / "elsewhere")
    (root / "own" / "circle").symlink_to(root)
    assert ids(read(root)) == ["own", "linked/bread"]
    confined = read(root, confined_to=root)
    assert ids(confined) == ["own"]
    assert "links outside the project" in str(confined.problems.errors[0])


def test_a_typo_does_not_widen_where_a_way_applies(root):
    write_way(root, "a", "scope: subagents\nwhen:\n  - project: ~/x\n  - file_exist: y")
    tree = read(root)
    assert "agent" not in tree.ways[0].triggers.scopes != ()
    assert tree.ways[0].triggers.when_project == "~/x"
    remedies = {problem.remedy for problem in tree.problems}
    assert remedies == {"did you mean `subagent`?", "did you mean `file_exists`?"}


def test_a_nested_trigger_belongs_to_another_tool(root):
    write_way(root, "other", "trigger:\n  type: attend\n  signals: [a]")
    tree = read(root)
    assert tree.ways[0].state is None
    assert not tree.problems


def test_retired_keys_in_locale_rows_only_warn(root):
    write_way(root, "bread", BAKING)
    row = {"lang": "fr", "description": "pain", "embed_threshold": 0.3}
    write_rows(root / "bread/bread.locales.jsonl", row)
    tree = read(root)
    assert len(tree.ways[0].locales) == 1
    assert list(tree.problems.warnings_by_kind) == ["retired key"]


def test_a_stronger_root_replaces_a_way_whole(root):
    write_way(root / "strong", "bread", "pattern: loaf")
    write_way(root / "weak", "bread", BAKING)
    library = Library.of([read(root / "strong"), read(root / "weak")], ["normal"])
    assert [way.description for way in library.ways] == [""]
    assert [way.root.folder.name for way in library.shadowed] == ["weak"]
