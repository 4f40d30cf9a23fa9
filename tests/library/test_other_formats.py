"""Skills, rules and instructions, in the forms that people really write."""

import pytest

from support.files import SAVED_AS, write, write_rows, write_skill, write_way
from ways_runtime.bundle.bundle import way_from, way_record
from ways_runtime.library.foreign import Purpose
from ways_runtime.library.lint import lint_root
from ways_runtime.library.tree import read_tree
from ways_runtime.library.way import Root
from ways_runtime.text.excerpt import TextSizes

CURSOR, COPILOT, CLAUDE, SKILL = "x.mdc", "x.instructions.md", "x.md", "x/SKILL.md"


@pytest.fixture
def root(tmp_path):
    return tmp_path / "library"


def read(root, name, frontmatter, body="Text.", saved=str):
    write(root / name, saved(f"---\n{frontmatter}\n---\n{body}\n"))
    tree = read_tree(Root("test", root))
    [way] = tree.ways
    assert way.id == "x"
    assert way_from(way_record(way), way.root) == way
    return way, "\n".join(map(str, tree.problems))


def applies(way):
    if way.state:
        return "always"
    if way.triggers.globs:
        return "by glob"
    if way.embeddable:
        return "by description"
    return "by name" if way.triggers.pattern else "never"


@pytest.mark.parametrize(
    ("name", "line", "hits", "misses"),
    [
        (CURSOR, "globs: app/**/*.rb, lib/**/*.rb", "app/a.rb lib/x/y/b.rb", "x/app/a.rb a.rb"),
        (CURSOR, 'globs: ["**/*.go", "go.mod"]', "a.go x/b.go go.mod", "a.gox goxmod"),
        (CURSOR, "globs: [**/*.go, go.mod]", "a.go go.mod", "a.py"),
        (CURSOR, "globs: *.tsx,*.css # the front end", "a.tsx x/y.css", "a.ts"),
        (CURSOR, "globs: {src,lib}/*.[ch]", "src/a.c lib/b.h", "src/x/a.c src/a.o"),
        (CURSOR, "globs: **/*.ts, !**/*.d.ts", "a.ts", "x/a.d.ts"),
        (CURSOR, 'globs: [\n  "**/*.go",\n  "go.mod"\n]', "a.go go.mod", "a.py"),
        (CURSOR, "globs: [Makefile]", "Makefile", "e/x.py"),
        (CURSOR, "globs: [Mm]ain.[ch]", "main.c", "main.o"),
        (CURSOR, "globs: docs/", "docs/a/b.md", "docs.md"),
        (COPILOT, 'applyTo: "**/*.{css,scss}, web/**"', "a.css x/b.scss web/x/c", "a.js"),
        (COPILOT, "applyTo: '**.kt, **build.json'", "a.kt x/y/a.kt x/build.json", "a.kts"),
        (CLAUDE, 'paths: ["*.md"]', "a.md docs/a.md", "a.txt"),
        (CLAUDE, 'paths: ["src/api/**"]', "src/api/a/b.py", "x/src/api/a.py"),
        (CLAUDE, r"paths: ['app/\[id\]/**']", "app/[id]/page.tsx", "app/i/page.tsx"),
        (CLAUDE, 'paths:\n  - **/*.sql\n  - "db/**"', "a.sql db/x", "a.py"),
        (SKILL, "description: Charts\npaths: charts/**, *.svg", "charts/a a.svg", "a.py"),
    ],
)
@pytest.mark.parametrize("saved", [str, SAVED_AS["BOM and CRLF"]])
def test_globs_are_read_as_meant(root, name, line, hits, misses, saved):
    way, problems = read(root, name, line, saved=saved)
    assert (applies(way), problems) == ("by glob", "")
    paths = [*hits.split(), *misses.split()]
    assert list(filter(way.triggers.globs.search, paths)) == hits.split()


@pytest.mark.parametrize(
    ("name", "frontmatter", "how"),
    [
        (CURSOR, "description: Flask\nglobs: **/*\nalwaysApply: false", "by description"),
        (CURSOR, "description: Flask\nglobs: *.py\nalwaysApply: true", "always"),
        (CURSOR, "description: Flask\nglobs:\nalwaysApply: false", "by description"),
        (CURSOR, "description:\nglobs:\nalwaysApply: false", "by name"),
        (CURSOR, "globs: **/*.*", "always"),
        (COPILOT, "description: Flask\napplyTo: '*'", "by description"),
        (COPILOT, "applyTo: '**'", "always"),
        (CLAUDE, "paths:", "always"),
        (SKILL, "name: other\nuser-invocable: false\ndescription: Flask", "by description"),
        (SKILL, "description: Flask\ndisable-model-invocation: true", "never"),
        (SKILL, "description: Flask\ndisable-model-invocation: ture", "never"),
        (SKILL, "name: x", "by description"),
    ],
)
def test_each_format_keeps_its_meaning(root, name, frontmatter, how):
    assert applies(read(root, name, frontmatter)[0]) == how


def test_an_editors_variable_is_named_with_a_remedy(root):
    way, problems = read(root, COPILOT, 'description: Flask\napplyTo: "**/${input:target}"')
    assert applies(way) == "by description"
    assert "x.instructions.md:3: warning" in problems
    assert "write the path itself" in problems


@pytest.mark.parametrize(
    ("frontmatter", "description"),
    [
        ("description: >-\n  Tidy logs.\n  Note: noisy ones", "Tidy logs. Note: noisy ones"),
        ("description: Tidy logs. Triggers: noisy output", "Tidy logs. Triggers: noisy output"),
        ("description: One.\ndescription: Two.", "Two."),
        ("description: Tidy logs.\nwhen_to_use: If noisy.", "Tidy logs. If noisy."),
        ("metadata:\n  description: inner\nlicense: MIT", "The first paragraph."),
    ],
)
def test_a_skills_description(root, frontmatter, description):
    way, _ = read(root, SKILL, frontmatter, "# Title\n\nThe first\nparagraph.\n\nThe second.")
    assert way.skill.description == description


@pytest.mark.parametrize(
    "description",
    [
        "Makes charts. Do not use for maps.",
        "Makes charts. DO NOT USE FOR: maps (use atlas).",
        "Makes charts. Not for maps; use atlas instead.",
        "Makes charts. When not to use: maps",
        "Makes charts. Should not trigger on maps.",
        "Makes charts. Skip it for maps.",
        "Makes charts. Don't trigger on maps.",
        "Cursor rules for Makes charts. This skill should not be used for maps.",
    ],
)
def test_what_a_description_rules_out_does_not_attract(description):
    purpose = Purpose.of(description)
    assert purpose.summary == "Makes charts."
    assert purpose.exclusions == ("maps",)


@pytest.mark.parametrize(
    ("description", "summary"),
    [
        ("Never use `any` in TypeScript", "Never use `any` in TypeScript"),
        (
            "For services that do not load their config",
            "For services that do not load their config",
        ),
        ("Do not use unless asked for a review.", "Do not use unless asked for a review."),
        ("Don't use this skill for maps; use it for charts", "for charts"),
    ],
)
def test_a_descriptions_own_subject_is_kept(description, summary):
    assert Purpose.of(description).summary == summary


def test_a_skills_folder_holds_no_other_skill_or_way(root):
    write_skill(root / "office/forms", "name: Fill Forms\ndescription: Forms")
    write_skill(root / "office/forms/tax", "description: Tax")
    write_way(root, "office/forms/references", "description: notes\nvocabulary: notes")
    write_way(root, "meta/skill", "description: on skills")
    write(root / "office/forms/agents/openai.yaml", "policy:\n  allow_implicit_invocation: false")
    found = {way.id: (way.format, applies(way)) for way in read_tree(Root("test", root)).ways}
    assert found == {
        "office/forms": ("skills", "never"),
        "meta/skill": ("ways", "never"),
    }


def test_a_folder_of_claude_rules_is_known_by_one_with_paths(root):
    write(root / "go/style.md", "---\npaths:\n  - '**/*.go'\n---\nText.")
    write(root / "go/tests.md", "No frontmatter.")
    write(root / "old.md", "---\ndescription: x\nglobs: *.py\nalwaysApply: false\n---\nText.")
    tree = read_tree(Root("test", root))
    found = {way.id: applies(way) for way in tree.ways}
    assert found == {"go/style": "by glob", "go/tests": "always", "old": "always"}
    assert "rename it to `paths`" in str(tree.problems[0])


def test_flat_formats_share_a_folder_with_their_sidecars(root):
    for name in ("a.mdc", "b.instructions.md", "next.js.mdc"):
        write(root / name, "---\ndescription: Flask\n---\nText.")
    write(root / "empty.mdc", "---\nalwaysApply: true\n---\n")
    write(root / ".cursorrules", "Always.")
    write_rows(root / "a.examples.jsonl", {"prompt": "one"})
    write_rows(root / "b.instructions.examples.jsonl", {"prompt": "two"})
    write_rows(root / "b.golden.jsonl", {"prompt": "three"})
    library, golden, problems = lint_root(Root("test", root), ["normal"], TextSizes())
    examples = {way.id: len(way.examples) for way in library.ways}
    assert examples == {"a": 1, "b": 1, "cursorrules": 0, "empty": 0, "next.js": 0}
    assert [turn.expect for turn in golden] == [("b",)]
    assert [problem.warning for problem in problems] == ["empty body"]
