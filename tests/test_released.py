"""The two promises. Commit c905d2c made the files in `released/`, and they never change."""

import json
import shutil

import pytest

from support import released
from support.claude import Claude
from support.programs import ways
from ways_pipeline.params import read_params

SEEN = json.loads((released.FIXTURES / "seen.json").read_text())


@pytest.fixture(scope="module")
def unpacked(built_bundle, tmp_path_factory):
    return released.unpack_bundle(tmp_path_factory.mktemp("format-1"), built_bundle)


@pytest.fixture
def format_1(unpacked, monkeypatch):
    monkeypatch.setenv("WAYS_BUNDLE", str(unpacked))
    return unpacked


@pytest.fixture
def schema_1(user):
    user.store.parent.mkdir()
    shutil.copy(released.FIXTURES / "store-1.sqlite", user.store)


def test_a_format_1_bundle_gives_the_same_decisions(format_1, tmp_path):
    expected = {key: pytest.approx(own, abs=0.005) for key, own in SEEN["decisions"].items()}
    assert released.decisions(tmp_path) == expected


def test_a_format_1_bundle_installs(unpacked, user):
    ways("install", unpacked)
    claude = Claude(user, user.installed_command())
    assert "# Flaky tests" in claude.prompt("this test is flaky").context


def test_a_schema_1_store_gives_the_same_history(format_1, schema_1):
    assert released.history() == SEEN["history"]


def test_a_conversation_in_a_schema_1_store_goes_on(format_1, schema_1, user):
    prompt = "this test is flaky"
    assert not Claude(user, session=released.SESSION).prompt(prompt).context
    assert Claude(user, session="another").prompt(prompt).context


def test_no_json_key_is_gone_and_no_default_has_changed(format_1, tmp_path):
    assert set(SEEN["json_keys"]) <= set(released.json_keys(tmp_path))
    settings = released.default_settings()
    assert {key: settings[key] for key in SEEN["settings"]} == SEEN["settings"]


def test_no_flag_and_no_public_name_is_gone():
    assert set(SEEN["flags"]) <= set(released.flags())
    assert set(SEEN["python_api"]) <= set(released.python_api())


def test_the_released_parameters_are_still_read(user):
    shutil.copy(released.FIXTURES / "params.yaml", user.project)
    assert read_params().lanes["en"].revision is None
