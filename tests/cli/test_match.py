import json
import os
import shutil

import numpy as np
import pytest

from support.files import (
    ABOUT_BAKING,
    BAKING,
    BAKING_BODY,
    copy_bundle,
    edit_manifest,
    write,
    write_rows,
    write_way,
)
from support.programs import run, ways, ways_json
from ways_runtime.bundle.manifest import sigmoid

KEYS = {"way", "source", "outcome", "channel", "score", "probability"}
LATE_KEYS = {"peak", "share", "confirm", "won_chunk"}
GERMAN = "Wie lange muss das Brot im Ofen backen?"


@pytest.fixture
def library(bundle, user):
    user.configure("fire_rule: reference")
    user.write_way("t/bread", f"{BAKING}\npattern: starter", BAKING_BODY)
    user.write_way("t/tools", "commands: ^mix\nfiles: \\.recipe$")
    user.write_way("t/helper", "pattern: survey\nscope: subagent")


def candidate(*arguments):
    return next(c for c in ways_json("match", *arguments)["candidates"] if c["way"] == "t/bread")


def test_one_sentence_is_decided_by_its_single_vector(library, user):
    decision = ways_json("match", ABOUT_BAKING)
    bread, tools = decision["candidates"]
    assert (decision["tier"], decision["fired"]) == ("single-vector", ["t/bread"])
    assert bread.keys() >= KEYS | LATE_KEYS
    assert bread["source"] == str(user.ways / "t/bread/bread.md")
    assert bread["score"] == bread["probability"] > 0.5
    assert [bread[key] for key in LATE_KEYS] == [None] * 4
    assert (tools["outcome"], tools["probability"]) == ("below-threshold", None)
    assert not user.store.exists()


def test_a_response_makes_two_chunks_and_so_late_interaction(library):
    bread = candidate("yes, please do that", "--response", f"{ABOUT_BAKING}?")
    assert bread["channel"] == "semantic:late-interaction:en"
    assert bread["won_chunk"] == f"{ABOUT_BAKING}?"


def test_the_table_says_why(library):
    gated = ways("match", "the car's battery and starter motor need a mechanic").stdout
    assert "keyword-gated" in gated
    assert 'hit "starter", but p < 0.15' in gated
    assert "confirm ≥ 0.35" in ways("match", f"Good morning to you. {ABOUT_BAKING}").stdout


@pytest.mark.processes
def test_it_says_why_a_way_is_not_in_play_and_warns_of_a_typo(library, user):
    user.write_way("t/rust", "patern: x\nwhen: {file_exists: Cargo.toml}")
    done = run("ways", "match", "hello", "--all", env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert "Not of scope `agent`: t/helper" in done.stdout
    assert "Their `when` does not hold: t/rust" in done.stdout
    assert "Switched off: agent/delegation" in done.stdout
    assert "rust.md:2: warning: unknown key `patern`" in done.stderr


def test_a_response_on_another_topic_cannot_veto_the_prompts_keyword(library):
    response = "The Kubernetes ingress controller renews its TLS certificates by itself. " * 2
    response += "Terraform then updates the DNS records and the load balancer of the cluster."
    bread = candidate("my starter?", "--response", response)
    assert bread["probability"] < 0.15
    assert bread["channel"] == "keyword"


@pytest.mark.parametrize(
    ("surface", "text", "fired"),
    [
        ("bash", "cd x; mix", "t/tools"),
        ("file", "a.recipe", "t/tools"),
        ("task", "survey", "t/helper"),
    ],
)
def test_other_surfaces(library, surface, text, fired):
    assert ways_json("match", text, "--surface", surface)["fired"] == [fired]
    assert ways_json("match", text)["fired"] == []


def test_the_multilingual_lane_decides_only_in_localized_mode(library, built_bundle):
    assert candidate(GERMAN)["channel"] is None
    assert candidate(GERMAN, "--language", "de")["channel"] == "semantic:embedding:multi"


def test_the_fitted_rule_reads_long_foreign_prompts_and_shows_its_features(bundle, built_bundle):
    prompt = "Guten Morgen, ich habe eine Frage. Warum ist diese Datenbankabfrage so langsam?"
    arguments = (prompt, "--language", "de")
    assert "data/queries" not in ways_json("match", *arguments, "--rule", "reference")["fired"]
    [first, *_] = ways_json("match", *arguments, "--rule", "fitted")["candidates"]
    assert (first["way"], first["channel"]) == ("data/queries", "semantic:fitted")
    total = np.array(sum(first["contributions"].values()))
    assert sigmoid(total) == pytest.approx(first["probability"], abs=1e-3)
    assert "sentence_share" in ways("match", *arguments, "--rule", "fitted").stdout


def test_without_a_fitted_rule_the_reference_decides_and_status_says_so(
    library, bundle, user, tmp_path, monkeypatch
):
    plain = copy_bundle(bundle, tmp_path / "plain")
    edit_manifest(plain, lambda manifest: manifest["files"].pop("fire-rule.json"))
    monkeypatch.setenv("WAYS_BUNDLE", str(plain))
    user.configure()
    assert ways_json("match", ABOUT_BAKING)["tier"] == "single-vector"
    assert "the bundle has no fitted rule" in ways("status").stdout


def test_a_batch_gives_a_line_for_each_row_or_every_error(library, tmp_path):
    rows = [{"prompt": ABOUT_BAKING, "other": 1}, {"prompt": ""}]
    done = ways("match", "--batch", write_rows(tmp_path / "b.jsonl", *rows), "--json")
    assert [json.loads(line)["fired"] for line in done.stdout.splitlines()] == [["t/bread"], []]
    bad = ways("match", "--batch", write(tmp_path / "b.jsonl", "{}\nnope\n"), status=1).stderr
    assert "b.jsonl:1: error" in bad
    assert "b.jsonl:2: error" in bad


def test_the_project_shadows_the_user_who_shadows_the_bundle(bundle, user):
    def source():
        candidates = ways_json("match", "hello")["candidates"]
        return next(way["source"] for way in candidates if way["way"] == "git/commits")

    assert source().startswith(str(bundle))
    for root in (user.ways, user.project_ways):
        path = write_way(root, "git/commits", BAKING)
        assert source() == str(path)
    assert len(ways_json("status")["shadowed"]) == 2


def test_users_text_is_neither_markup_nor_an_escape_code(library, user):
    user.write_way("t/[red]a|<b>", r"pattern: \[bold\].*")
    printed = ways("match", "[bold]\x1b[2J$x$").stdout
    assert "t/[red]a|<b>" in printed
    assert r"[bold]\x1b[2J$x$" in printed


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (shutil.rmtree, "no bundle at"),
        (lambda folder: write(folder / "embed-manifest.json", "{"), "is damaged"),
        (lambda folder: (folder / "en/aliases.npy").unlink(), "en/aliases.npy is missing"),
        (lambda folder: write(folder / "en/tokenizer.json", "{}"), "does not match its hash"),
        (lambda folder: edit_manifest(folder, lambda m: m.update(format_version=99)), "upgrade"),
    ],
)
def test_a_bad_bundle_gets_a_message_that_says_what_to_run(
    bundle, tmp_path, monkeypatch, damage, message
):
    damage(copy_bundle(bundle, tmp_path / "bad"))
    monkeypatch.setenv("WAYS_BUNDLE", str(tmp_path / "bad"))
    printed = ways("match", "hello", status=1).stderr
    assert message in printed
    assert "dvc repro" in printed or "ways install" in printed


def test_the_bundle_in_the_current_folder_is_tried_first_and_named(built_bundle):
    assert f"at {built_bundle}" in ways("match", "hello", cwd=built_bundle.parents[1]).stderr
