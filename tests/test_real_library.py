"""A library that we did not write, against an independent implementation's numbers."""

import json

import pytest

from support.claude import Claude
from support.files import read_rows, write
from support.programs import ways, ways_json

pytestmark = pytest.mark.long

COMMITS = "softwaredev/delivery/commits"


def test_match_reproduces_the_worked_examples(bundle, real):
    examples = real / "worked-examples.jsonl"
    lines = ways(
        "match", "--batch", examples, "--ways", real / "ways", "--rule", "reference", "--json"
    ).stdout.splitlines()
    for example, line in zip(read_rows(examples), lines, strict=True):
        admitted = {
            way["way"]: {key: way[key] for key in ("peak", "share", "confirm")}
            for way in json.loads(line)["candidates"]
            if way["confirm"] is not None or way["outcome"] == "capped"
        }
        assert admitted == {
            way: pytest.approx(numbers, abs=0.02) for way, numbers in example["admitted"].items()
        }


def test_a_committee_is_no_commit(bundle, real):
    decision = ways_json("match", "the committee meets on friday", "--ways", real / "ways")
    assert {way["way"]: way["outcome"] for way in decision["candidates"]}[
        COMMITS
    ] == "keyword-gated"


def test_as_the_user_root_a_way_is_injected_once(bundle, real, user):
    write(user.home / "config.yaml", f"user_ways: {real / 'ways'}")
    heading = (real / "ways" / COMMITS / "commits.md").read_text().split("\n# ")[1].split("\n")[0]
    claude, prompt = Claude(user), "write the commit message for this change"
    assert claude.prompt(prompt).context.count(f"# {heading}\n") == 1
    assert f"# {heading}\n" not in claude.prompt(prompt).context
    assert [event["way"] for event in user.events("way_fired")].count(COMMITS) == 1


def test_it_lints_with_warnings_alone(real):
    assert "87 way(s) loaded, 0 error(s)" in ways("lint", real / "ways").stdout


def test_the_locale_audit_covers_every_language(bundle, built_bundle, real):
    rows = [row for path in (real / "ways").rglob("*.locales.jsonl") for row in read_rows(path)]
    audit = ways_json("tune", "locale", "--ways", real / "ways")
    assert audit["languages"].keys() == {row["lang"].lower() for row in rows}
    assert len(audit["aliases"]) == len(rows)
