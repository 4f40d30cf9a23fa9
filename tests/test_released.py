"""What users stored with a release still opens. The files in `released/` never change.

Commit c905d2c made those whose names end in 1, and commit 9d19f45 those that end in 2.
"""

import json
import shutil

import pytest

from support import released
from support.claude import Claude
from support.files import copy_bundle, edit_manifest, write
from support.programs import ways, ways_json

RELEASES = (1, 2)
FLAKY = "this test is flaky"


def seen_in(release):
    return json.loads((released.FIXTURES / f"seen-{release}.json").read_text())


@pytest.fixture(scope="module")
def unpacked(built_bundle, tmp_path_factory):
    return {
        release: released.unpack_bundle(release, tmp_path_factory.mktemp("old"), built_bundle)
        for release in RELEASES
    }


@pytest.fixture(params=RELEASES)
def release(request, unpacked, monkeypatch):
    monkeypatch.setenv("WAYS_BUNDLE", str(unpacked[request.param]))
    return request.param


@pytest.fixture
def fitted(user):
    """Both bundles name the reference rule in their own settings, and those hold."""
    write(user.home / "config.yaml", "fire_rule: fitted\nretention_days: 100000")


@pytest.fixture
def old_store(release, user):
    user.store.parent.mkdir()
    shutil.copy(released.FIXTURES / f"store-{release}.sqlite", user.store)


def test_a_released_bundle_gives_the_same_decisions_under_the_reference_rule(release, tmp_path):
    seen = seen_in(release)["decisions"]
    expected = {key: pytest.approx(numbers, abs=0.005) for key, numbers in seen.items()}
    assert released.decisions(tmp_path) == expected


def test_a_released_bundle_installs_and_fires(release, unpacked, user, monkeypatch):
    monkeypatch.delenv("WAYS_BUNDLE")
    ways("install", unpacked[release])
    claude = Claude(user, user.installed_command())
    assert "# Flaky tests" in claude.prompt(FLAKY).context


def test_numbers_for_other_features_give_way_to_those_of_the_package(release, fitted):
    decision = ways_json("match", "write the commit message for this change")
    assert (decision["tier"], decision["fired"]) == ("fitted", ["git/commits"])
    assert "`dvc repro` would fit a new one" in ways("status").output


def test_an_older_bundle_of_another_model_runs_the_reference_rule(
    fitted, unpacked, tmp_path, monkeypatch
):
    bundle = copy_bundle(unpacked[1], tmp_path / "bundle")
    edit_manifest(bundle, lambda manifest: manifest["lanes"]["en"].update(model="team/other"))
    monkeypatch.setenv("WAYS_BUNDLE", str(bundle))
    assert ways_json("match", FLAKY)["tier"] == "single-vector"
    assert "so the reference rule decides" in ways("status").output


def test_a_released_store_gives_the_same_history(release, old_store):
    seen = json.dumps(seen_in(release)["history"]).replace('"confident"', '"unjudged"')
    assert released.holds(released.history(), json.loads(seen))


def test_a_conversation_in_a_released_store_goes_on(old_store, fitted, user):
    assert not Claude(user, session=released.SESSION).prompt(FLAKY).context
    assert Claude(user, session="another").prompt(FLAKY).context
