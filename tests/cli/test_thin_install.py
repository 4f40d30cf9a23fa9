"""`ways install` with no argument, and thin bundles. The weights come from the real hub's cache."""

import io
import os
import shutil
import tarfile

import numpy as np
import pytest
from huggingface_hub import hf_hub_download

from support.claude import Claude
from support.files import write, write_rows
from support.programs import run, ways, ways_json
from ways_runtime import Matcher
from ways_runtime.bundle.manifest import Manifest
from ways_runtime.bundle.recipe import Recipe

pytestmark = pytest.mark.processes

FLAKY = "the checkout test passes and fails at random on CI"


def cut_short(path):
    os.truncate(path, path.stat().st_size // 2)


def test_the_starter_installs_in_english_with_the_fitted_rule(user):
    assert "by meaning" in ways("install").stdout
    status = ways_json("status")
    assert (status["fire_rule"], list(status["bundle"]["lanes"])) == ("fitted", ["en", "tuned"])
    assert status["problems"] == []
    assert not user.store.exists()
    assert "# Flaky tests" in Claude(user, user.installed_command()).prompt(FLAKY).context


def test_a_thin_bundle_completes_to_the_whole_one_even_after_its_source_is_gone(built_bundle, user):
    archive = shutil.copy(built_bundle.with_name("ways-bundle.tar.gz"), user.project)
    ways("install", archive)
    os.unlink(archive)
    ways("install", "--language", "de")
    whole, completed = Manifest.read(built_bundle), Manifest.read(user.home / "bundle")
    assert completed.id == whole.id
    for name in whole.files:
        if name.endswith(".npy"):
            ours, theirs = np.load(user.home / "bundle" / name), np.load(built_bundle / name)
            np.testing.assert_allclose(ours, theirs, atol=1 if ours.dtype == np.int8 else 1e-5)
        elif not name.endswith("tokenizer.json") and not name.startswith("ways-corpus"):
            assert completed.files[name] == whole.files[name], name
    assert ways_json("status")["settings"]["language"]["value"] == "de"


def test_a_language_whose_lane_is_missing_is_reported(user):
    ways("install")
    write(user.home / "config.yaml", "language: de")
    assert "--language CODE" in ways("status", status=1).stdout
    assert "multilingual lane" in Claude(user, user.installed_command()).start().notice


def test_a_failed_download_leaves_the_former_installation(user, tmp_path):
    ways("install")
    offline = os.environ | {"HF_HOME": str(tmp_path / "empty"), "HF_HUB_OFFLINE": "1"}
    offline.pop("HF_HUB_CACHE", None)
    printed = run("ways", "install", "starter", env=offline, status=1).stderr
    assert "cannot fetch model.safetensors" in printed
    assert "--models DIR" in printed
    assert ways_json("status")["problems"] == []

    recipe = Recipe.read(user.home / "bundle/en/recipe.json")
    models = tmp_path / "models"
    write(models / "other/model.safetensors", "another model's")
    assert (
        "hf download"
        in run("ways", "install", "starter", "--models", models, env=offline, status=1).stderr
    )
    for name in recipe.hub_hashes:
        (models / name).symlink_to(hf_hub_download(recipe.model, name, revision=recipe.revision))
    run("ways", "install", "starter", "--models", models, env=offline)


def test_an_encoder_cut_short_is_named_everywhere_and_mended(user):
    ways("install")
    cut_short(user.home / "bundle/tuned/encoder.weights")
    turns = write_rows(user.project / "t.jsonl", {"prompt": FLAKY, "expect": []})
    for command in (["status"], ["evaluate", turns], ["match", FLAKY]):
        assert "tuned/encoder.weights" in ways(*command, status=1).output
    claude = Claude(user, user.installed_command())
    assert "# Flaky tests" in claude.prompt("this test is flaky").context
    assert "run `ways install`" in user.errors()
    ways("install")
    assert ways_json("status")["problems"] == []


def test_an_encoder_that_has_its_hash_but_cannot_load_is_never_hidden(user, tmp_path):
    ways("install")
    broken = (user.home / "bundle").resolve()
    write(broken / "tuned/tokenizer.json", "{}")
    Manifest.read(broken).write(broken)
    turns = write_rows(user.project / "t.jsonl", {"prompt": FLAKY, "expect": []})
    assert "The bundle is degraded" in ways("match", FLAKY).stderr
    assert ways("evaluate", turns, status=1).stdout == ""
    assert "is damaged (tuned:" in ways("status", status=1).stdout
    assert "is damaged (tuned:" in Matcher().problems[0]
    assert "Nothing was installed" in ways("install", broken, status=1).stderr


@pytest.mark.parametrize("name", ["../outside", "{tmp}/outside"])
def test_an_archive_cannot_write_outside_itself(tmp_path, name):
    with tarfile.open(tmp_path / "bad.tar", "w") as tar:
        tar.addfile(tarfile.TarInfo(name.format(tmp=tmp_path)), io.BytesIO())
    assert "lies outside it" in ways("install", tmp_path / "bad.tar", status=1).stderr
    assert not (tmp_path / "outside").exists()
