"""A team's documents, through the hook and the commands."""

import json

import pytest

from support.claude import Claude
from support.documents import ABOUT_SNAPSHOTS, SNAPSHOTS, TESTING, write_repository
from support.files import write, write_rows, write_way
from support.programs import ways, ways_json

BILLING = "# Billing\n\n[[billing]] Every ledger entry needs a reversing entry, never an update.\n"
ABOUT_VERIFYING = "should I run just verify before I hand the work back on Parcelport"


@pytest.fixture
def claude(bundle, user):
    write_repository(user.project)
    write(user.home / "config.yaml", "core_ways: false")
    return Claude(user)


def test_a_likely_section_arrives_once_as_a_quotation(claude):
    reply = claude.prompt(ABOUT_SNAPSHOTS)
    assert reply.context.startswith(
        "Quoted from this repository, docs/testing.md:3-6 Testing > Snapshots:\n> "
    )
    assert "> snapshots with `just golden-refresh`" in reply.context
    assert reply.notice.startswith("ways: added docs/testing.md#snapshots")
    assert "Snapshots" not in claude.prompt(ABOUT_SNAPSHOTS).context
    claude.compact()
    assert claude.prompt(ABOUT_SNAPSHOTS).quoted == ["docs/testing.md"]


@pytest.mark.parametrize("prompt", ["yes, go ahead", "continue", "thanks, looks good", "try again"])
def test_steering_gets_nothing(claude, prompt):
    assert claude.prompt(prompt).json == {}


def test_a_less_likely_section_is_pointed_at_once_and_opening_it_is_counted(claude, user):
    prompt = "add a discount to the invoice total"
    write(user.project / "docs/tax.md", "# Tax\n\nTax on an invoice is worked out for each line.\n")
    pointers = claude.prompt(prompt).pointers
    assert "docs/tax.md:1-3 Tax: Tax on an invoice is worked out for each line." in pointers
    assert not claude.prompt(prompt).pointers
    claude.read("docs/tax.md")
    [record] = [r for r in ways_json("introspect", "audit")["guidance"] if "tax" in r["way"]]
    assert (record["pointers"], record["opened"], record["fires"]) == (1, 1, 0)


@pytest.mark.parametrize(
    ("command", "has_read"),
    [
        ("cat docs/testing.md", True),
        ("cd docs && sed -n '1,7p' testing.md", True),
        ("nl -ba docs/testing.md | head -n 8", True),
        ("cat docs/testing.md && grep -n Clock app.py", True),
        ("sed -n '2,$p' docs/testing.md", True),
        ("cat docs/testing.md | head -50 | grep Clock", False),
        ("X=$(cat docs/testing.md)", False),
        ("head -c900 docs/testing.md", False),
        ("head -2 docs/testing.md", False),
        ("cat docs/testing.md | grep Clock", False),
        ("sed -n '9,20p' docs/testing.md", False),
    ],
)
def test_what_the_agent_has_read_is_not_offered(claude, command, has_read):
    claude.bash(command)
    assert ("golden-refresh" in claude.prompt(ABOUT_SNAPSHOTS).context) != has_read


def test_reading_what_was_not_offered_shows_in_the_audit(claude):
    claude.read("docs/releasing.md", offset=7, limit=3)
    audit = ways_json("introspect", "audit")
    assert audit["read_unoffered"] == [
        {"way": "documents/docs/releasing.md#rolling-back", "times": 1}
    ]
    assert audit["next_steps"][0]["command"].startswith("ways teach ")


def test_the_clients_own_file_is_left_out_with_its_imports_and_others_get_it(claude, user):
    write(user.project / "CLAUDE.md", "@AGENTS.md")
    assert "top" not in claude.prompt(ABOUT_VERIFYING).ways
    write(user.project / "CLAUDE.md", "Be brief in all your replies.")
    assert "top" in claude.prompt(ABOUT_VERIFYING).ways


def test_what_codex_cuts_off_is_ours_to_deliver(claude, user):
    filler = "".join(f"## Part {n}\n\n{'Some more words to read. ' * 40}{n}\n\n" for n in range(40))
    claude.host = "codex"
    for session, text in {"early": TESTING + filler, "late": filler + TESTING}.items():
        claude.session = session
        write(user.project / "AGENTS.md", text)
        assert ("golden-refresh" in claude.prompt(ABOUT_SNAPSHOTS).context) == (session == "late")


def test_a_folders_instructions_come_once_when_the_agent_works_there(claude, user):
    write(user.project / "CLAUDE.md", "@AGENTS.md")
    write(user.project / "billing/AGENTS.md", BILLING)
    assert claude.edit("shipping/a.py").ways == []
    assert claude.read("billing/ledger/a.py").ways == ["billing"]
    assert claude.edit("billing/b.py").ways == []


def test_long_instructions_are_pointed_at_and_the_clients_own_are_not(claude, user):
    write(user.project / "CLAUDE.md", "@AGENTS.md")
    write(user.project / "own/CLAUDE.md", BILLING)
    rules = "".join(f"- Rule {n} is one to keep in mind at all times.\n" for n in range(100))
    write(user.project / "billing/AGENTS.md", rules)
    assert claude.edit("own/a.py").context == ""
    pointer = "billing/AGENTS.md:1-100 The instructions for all work in billing."
    assert claude.edit("billing/a.py").pointers == [pointer]
    assert claude.edit("billing/b.py").context == ""


def test_a_touched_file_is_evidence(claude, user):
    text = "# Manifests\n\nNever change `customs/manifest_writer.py` without bumping its schema.\n"
    write(user.project / "docs/customs.md", text)
    assert (
        "customs"
        not in claude.prompt("the sender's phone number is missing from the export").context
    )
    assert "docs/customs.md:1-3" in claude.read("customs/manifest_writer.py").context


@pytest.mark.parametrize("stores", ["true", "false"])
def test_the_agents_first_words_bring_a_section(claude, user, stores):
    write(user.home / "config.yaml", f"core_ways: false\nstore_prompts: {stores}")
    assert "Snapshots" not in claude.prompt("please get the build green").context
    claude.says("The invoice snapshots are stale, so I will regenerate the snapshots.", 1000)
    assert "docs/testing.md:3-6" in claude.bash("ls").context
    is_stored = any(b"build green" in path.read_bytes() for path in user.store.parent.iterdir())
    assert is_stored == json.loads(stores)


def test_a_subagent_gets_its_tasks_section(claude):
    assert claude.delegate(ABOUT_SNAPSHOTS).context == ""
    assert claude.subagent_starts("a1").quoted == ["docs/testing.md"]


def test_the_teams_way_keeps_its_probability_and_displaces_the_starters(bundle, user):
    frontmatter = "description: writing a commit message\nvocabulary: commit message subject ticket"
    write_way(user.project_ways, "ours", frontmatter, "Start each commit message with the ticket.")

    def decided(settings):
        write(user.home / "config.yaml", settings)
        candidates = ways_json("match", "write the commit message for this change")["candidates"]
        return {candidate["way"]: candidate for candidate in candidates}

    alone, beside = decided("core_ways: false"), decided("")
    assert beside["ours"]["probability"] >= alone["ours"]["probability"] - 0.001
    assert [way for way in beside if beside[way]["outcome"] == "fired"] == ["ours"]


def test_the_teams_section_is_shown_in_place_of_the_starters_way(claude, user):
    text = (
        "# Commit messages\n\nAlways start a commit message with the ticket, as in `PP-12: Add`.\n"
    )
    write(user.project / "CONTRIBUTING.md", text)
    write(user.home / "config.yaml", "")
    decision = ways_json("match", "write the commit message for this change")
    assert decision["fired"] == ["documents/CONTRIBUTING.md#commit-messages"]
    assert [c["way"] for c in decision["candidates"] if c["outcome"] == "displaced"] == [
        "git/commits"
    ]


def test_a_short_request_is_not_taken_for_steering(claude):
    assert "docs/releasing.md:3-5" in claude.prompt("cut a release").context


def test_match_gives_a_sections_lines(claude, user):
    decision = ways_json("match", ABOUT_SNAPSHOTS)
    first = decision["candidates"][0]
    assert (decision["fired"], first["lines"]) == ([SNAPSHOTS], [3, 6])
    assert first["source"] == str(user.project / "docs/testing.md")


@pytest.mark.parametrize("options", [(), ("--project",)])
def test_teaching_a_section_leaves_its_document_alone(claude, user, options):
    prompt = "the pdf comparison is red again"
    ways("teach", "snapshots", prompt, *options)
    assert SNAPSHOTS in ways_json("match", prompt)["fired"]
    assert (user.project / "docs/testing.md").read_text() == TESTING
    assert user.project_ways.exists() == bool(options)
    assert "0 error(s), 0 warning(s)" in ways("lint").stdout


def test_evaluate_measures_needs_that_are_labelled_by_lines(claude, tmp_path):
    need = {"path": "docs/testing.md", "lines": [5, 5]}
    turns = [
        {"prompt": ABOUT_SNAPSHOTS, "expect": [need]},
        {"prompt": "go on", "expect": [], "kind": "steering"},
    ]
    summary = ways_json("evaluate", write_rows(tmp_path / "turns.jsonl", *turns))
    figures = summary["sections"]["by_prompt"]
    assert (figures["given"], figures["precision"], figures["quiet"]) == (1, 1, 1)


def test_replay_shows_sections(claude):
    claude.prompt(ABOUT_SNAPSHOTS)
    assert SNAPSHOTS in ways_json("replay", claude.transcript)["by_way"]
