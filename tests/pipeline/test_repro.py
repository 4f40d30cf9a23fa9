"""The pipeline in a copy of this repository: under real DVC where that is the point."""

import json
import random
import shutil

import pytest

from support.files import BAKING, read_rows, write, write_rows, write_way
from support.programs import REPOSITORY, run, ways
from ways_runtime.bundle.bundle import Bundle


def test_the_real_library_gets_the_independent_fit(english, real):
    shutil.copytree(real / "ways", english.ways)
    shutil.copytree(REPOSITORY / "data/probes", english.probes.parent)
    shutil.copyfile(real / "probes.jsonl", english.probes)
    assert "labelled for another library" in english.build()
    assert len(read_rows(english.bundle / "ways-corpus-en.jsonl")) == 83
    curve = english.manifest["calibration"]["en"]
    assert curve["a"] == pytest.approx(17.08, abs=0.3)
    assert curve["b"] == pytest.approx(-5.38, abs=0.1)
    assert curve["auc"] == pytest.approx(0.932, abs=0.005)
    assert "Embeddable ways with no probe: ea, ea/briefing" in english.read(
        "reports/details/ways.md"
    )


def test_shuffled_labels_fail_with_a_report_and_the_last_bundle_untouched(english):
    shutil.copytree(REPOSITORY / "data/ways/git", english.ways / "git")
    starter = read_rows(REPOSITORY / "data/probes/calibration_probes.jsonl")
    probes = [probe for probe in starter if probe["way"].startswith("git/")]
    write_rows(english.probes, *probes)
    with english.params() as params:
        params["gate"]["floors"] = {}
    english.put_under_dvc()
    english.repro()
    good = english.manifest

    labels = random.Random(0).sample([probe["label"] for probe in probes], len(probes))
    write_rows(english.probes, *(p | {"label": n} for p, n in zip(probes, labels, strict=True)))
    printed = english.repro(status=255).stderr
    auc = json.loads(english.read("reports/metrics.json"))["calibration"]["en"]["auc"]
    [refusal] = [line for line in printed.splitlines() if line.startswith("  lane en:")]
    assert auc < 0.70
    assert f"AUC {auc:.3f}" in refusal
    assert "See reports/README.md" in printed
    assert "**This build is refused.**" in english.read("reports/README.md")
    assert (english.folder / "reports/figures/lane-en.png").exists()
    assert english.manifest == good
    Bundle(english.bundle).verify()


def test_a_lane_that_is_not_required_ships_uncalibrated(repository):
    repository.write_small_library()
    backwards = [
        {"prompt": f"Brot backen {n}", "way": way, "label": label, "lang": "de"}
        for n in range(20)
        for way, label in (("food/bread", 0), ("bikes", 1))
    ]
    write_rows(repository.probes, *read_rows(repository.probes), *backwards)
    with repository.params() as params:
        params["lanes"]["multi"]["required"] = False
    repository.build()
    assert list(repository.manifest["calibration"]) == ["en"]
    assert "is not positive" in repository.manifest["uncalibrated"]["multi"]
    assert "| lane multi | uncalibrated |" in repository.read("reports/README.md")


def test_reruns_do_only_what_changed_and_give_the_same_bytes(small):
    small.put_under_dvc()
    small.repro()
    first = small.manifest
    assert "Running stage" not in small.repro().stdout

    way = small.ways / "bikes/bikes.md"
    original = way.read_text()
    write(way, original.replace("brakes", "brakes saddle"))
    edited = small.repro(PYTHONPROFILEIMPORTTIME="1")
    imported = {line.rpartition("|")[2].strip() for line in edited.stderr.splitlines()}
    assert "onnxruntime" in imported
    assert "torch" not in imported
    assert small.manifest["id"] != first["id"]

    write(way, original)
    for cache in (".dvc/cache/runs", "data/interim/cache"):
        shutil.rmtree(small.folder / cache)
    small.repro()
    assert small.manifest == first


def test_every_error_of_a_run_is_listed_together(small):
    write_way(small.ways, "regex", "pattern: (a")
    write_way(small.ways, "preset", f"{BAKING}\nrefire: sometimes")
    write_rows(small.probes, {"prompt": "x", "way": "bike", "label": 1})
    write(small.probes.with_name("turns.jsonl"), "\n{\n")
    printed = small.build(fails_at="parse")
    for place in ("regex.md:2", "preset.md:4", "calibration_probes.jsonl:1", "turns.jsonl:2"):
        assert f"{place}: error: " in printed


def test_with_no_probes_the_gate_names_two_remedies_and_borrowing_is_marked(small):
    write(small.probes, "")
    printed = small.build(fails_at="gate")
    assert "write probes of both labels" in printed
    assert "set `calibrate.borrow: true`" in printed

    with small.params() as params:
        params["calibrate"]["borrow"] = True
    small.build()
    starter = json.loads((REPOSITORY / "reports/metrics.json").read_text())["calibration"]["en"]
    curve = small.manifest["calibration"]["en"]
    assert (curve["a"], curve["borrowed"], curve["auc"]) == (starter["a"], True, None)
    report = small.read("reports/README.md")
    assert "| lane en | borrowed |" in report
    assert "floors skipped: there are no labelled turns" in report


def test_a_broken_pin_or_a_missed_floor_fails_the_gate(small):
    turns = [
        {"prompt": "bake a sourdough loaf", "expect": [], "forbid": ["food/bread"]},
        {"prompt": "what time is it", "expect": ["bikes"]},
    ]
    write_rows(small.probes.with_name("t.jsonl"), *(t | {"split": "validation"} for t in turns))
    printed = small.build(fails_at="gate")
    assert "data/probes/t.jsonl:1: `food/bread` is forbidden but fired" in printed
    assert "recall 0.000 is under" in printed
    assert not small.bundle.exists() or not any(small.bundle.iterdir())


def test_a_way_that_misses_its_goldens_is_refused_by_name_and_the_last_bundle_stays(small):
    with small.params() as params:
        params["gate"] |= {"way_floor": 0.5, "floors": {}}
        params["fit_rule"]["borrow"] = True
    assert "it is borrowed from the starter" in small.build()
    good = small.manifest
    write_rows(small.ways / "bikes/bikes.golden.jsonl", {"prompt": "what time is it"})
    printed = small.build(fails_at="gate")
    assert "way bikes: it fires on 0 of its 1 golden prompts" in printed
    assert "worst probes" not in printed
    assert "| bikes | 0 of 1 |" in small.read("reports/README.md")
    assert small.manifest == good
    assert "FAIL: bikes" in ways("check", cwd=small.folder, status=1).stdout


def test_the_report_keeps_users_text_plain_and_dvc_can_show_it(small):
    odd = "a|b <script> $x$ [red] \x1b[2J"
    write_way(small.ways, odd, BAKING, "Some guidance to show.", file="odd.md")
    write_rows(small.probes, *read_rows(small.probes), {"prompt": odd, "way": odd, "label": 1})
    small.put_under_dvc()
    assert "\x1b[2J" not in small.repro().output
    report = "".join(page.read_text() for page in small.folder.glob("reports/**/*.md"))
    assert r"a\|b &lt;script&gt; \$x\$ \[red\] \\x1b\[2J" in report
    assert "<script>" not in report
    listed = [line.split("\t")[0] for line in small.read("reports/ways.tsv").splitlines()]
    assert listed == ["way", r"a|b <script> $x$ [red] \x1b[2J", "bikes", "food/bread"]

    git = ("git", "-c", "user.name=test", "-c", "user.email=test@example.com")
    run(*git, "add", "reports", "dvc.yaml", "params.yaml", cwd=small.folder)
    run(*git, "commit", "--quiet", "--message", "Report", cwd=small.folder)
    write_rows(small.probes, *read_rows(small.probes)[1:])
    small.repro()
    for command in ("show", "diff"):
        assert "auc_en" in run("dvc", "metrics", command, cwd=small.folder).stdout


def test_dvc_can_plot_the_starters_report(built_bundle, tmp_path):
    run("dvc", "plots", "show", "--out", tmp_path / "plots", cwd=REPOSITORY)
    page = (tmp_path / "plots/index.html").read_text()
    assert all(title in page for title in ("ROC", "Reliability", "Calibration curve"))


@pytest.mark.slow
def test_a_wider_model_needs_one_parameter(small):
    with small.params() as params:
        params["lanes"]["en"]["model"] = "sentence-transformers/all-mpnet-base-v2"
    small.put_under_dvc()
    small.repro()
    assert small.manifest["lanes"]["en"]["width"] == 768
    assert "Fired: bikes" in ways("match", "patch my bicycle tyre", cwd=small.folder).stdout
