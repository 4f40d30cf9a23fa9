import json
import os
import shutil

import pytest

from support.claude import Claude
from support.files import copy_bundle, write
from support.programs import eventually, obeying_permissions, run, ways, ways_json
from ways_runtime.bundle.manifest import Manifest
from ways_runtime.bundle.starter import starter_id

pytestmark = pytest.mark.processes

THEIRS = {
    "model": "some-model",
    "env": {"GREETING": "héllo"},
    "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}], "Other": []},
}


@pytest.fixture
def small(carried_bundle, tmp_path):
    return copy_bundle(carried_bundle, tmp_path / "bundle")


def test_install_can_be_repeated_and_uninstall_restores_the_settings(small, user):
    original = json.dumps(THEIRS, indent=4, ensure_ascii=False) + "\n"
    write(user.claude_settings, original)
    printed = ways("install", small).stdout
    assert "ways/git/commits/macro.sh" in printed
    installed = user.claude_settings.read_text()
    ways("install", small)
    assert user.claude_settings.read_text() == installed
    assert json.loads(installed)["hooks"]["Stop"][0] == THEIRS["hooks"]["Stop"][0]
    assert len(list((user.home / "bundles").glob("*/embed-manifest.json"))) == 1

    shutil.rmtree(small)
    status = ways_json("status")
    assert status["problems"] == []
    assert status["bundle"]["lanes"]["en"]["calibration"]["auc"] > 0.7
    assert f": {status['roots'][-1]['ways']} ways," in printed

    kept = write(user.home / "bundles/bundle-v1/notes", "mine")
    ways("uninstall")
    assert user.claude_settings.read_text() == original
    assert list((user.home / "bundles").glob("*/*")) == [kept]
    assert "Nothing is installed" in ways("uninstall").stdout


def test_a_changed_hook_is_reported_and_mended(small, user):
    ways("install", small)
    installed = user.claude_settings.read_text()
    write(user.claude_settings, installed.replace('"Stop"', '"Stopped"'))
    assert "were changed" in ways("status", status=1).stdout
    ways("install", small)
    assert user.claude_settings.read_text() == installed


def test_a_dry_run_changes_nothing(small, user):
    assert "Would put it at" in ways("install", small, "--dry-run").stdout
    assert not user.claude.exists()
    assert list(user.home.iterdir()) == []


@pytest.mark.parametrize(
    "text", ['{\n"a": 1,\n}', "[]", '{"a": 1, "a": 2}', '{"hooks": {"Stop": "x"}}']
)
def test_a_settings_file_that_cannot_be_parsed_is_refused_and_kept(small, user, text):
    write(user.claude_settings, text)
    assert "settings.json:" in ways("install", small, status=1).stderr
    assert user.claude_settings.read_text() == text
    assert list(user.home.iterdir()) == []


def test_settings_are_written_through_a_link_with_their_mode(small, user, tmp_path):
    dotfile = write(tmp_path / "dotfiles/claude.json", "\ufeff{}\r\n")
    dotfile.chmod(0o600)
    user.claude.mkdir()
    user.claude_settings.symlink_to(dotfile)
    ways("install", small)
    assert user.claude_settings.is_symlink()
    assert "ways-hook" in dotfile.read_text()
    assert dotfile.stat().st_mode & 0o777 == 0o600


def test_a_tampered_bundle_is_refused_and_the_installed_one_stays(small):
    ways("install", small)
    write(small / "ways/git/commits/macro.sh", "echo changed")
    assert "macro.sh does not match its hash" in ways("install", small, status=1).stderr
    assert ways_json("status")["problems"] == []


@pytest.mark.parametrize("kind", ["tar", "zip"])
def test_an_archive_installs_and_half_of_one_is_refused(small, user, tmp_path, kind):
    whole = copy_bundle(small, tmp_path / "packed/bundle")
    archive = shutil.make_archive(tmp_path / "ways", kind, whole.parent)
    ways("install", archive)
    assert "# Ways" in Claude(user, user.installed_command()).start().context
    os.truncate(archive, os.path.getsize(archive) // 2)
    assert "cannot be unpacked" in ways("install", archive, status=1).stderr


def test_a_project_install_serves_that_project_alone(small, user, tmp_path):
    ways("install", small, "--project")
    assert not user.claude_settings.exists()
    status = ways_json("status")
    assert status["hooks"] == [str(user.project / ".claude/settings.local.json")]
    assert status["bundle"]
    assert ways_json("status", cwd=tmp_path, status=1)["bundle"] is None
    ways("uninstall", "--project")
    assert ways_json("status", status=1)["hooks"] == []


def test_install_and_status_notice_agent_ways(small, user, tmp_path, monkeypatch):
    hook = {"type": "command", "command": "~/.claude/hooks/ways/check-prompt.sh"}
    write(user.claude_settings, json.dumps({"hooks": {"Stop": [{"hooks": [hook]}]}}))
    (user.claude / "hooks/ways").mkdir(parents=True)
    write(tmp_path / "bin/ways", "#!/bin/sh\n").chmod(0o755)
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{tmp_path / 'bin'}")
    for printed in (ways("install", small).stdout, ways("status").stdout):
        assert "Remove its 1 hook(s)" in printed
        assert "set `user_ways:" in printed
        assert f"Remove {tmp_path / 'bin/ways'} from PATH" in printed


def test_status_with_nothing_installed_gives_the_remedy_and_each_settings_source(user):
    user.write_way("food/bread", "pattern: loaf")
    write(user.home / "config.yaml", "\nenabled: false\nways: {food: false}\ndisabled_domains: fod")
    printed = ways("status", status=1).stdout
    assert "the hooks are not installed; run `ways install`" in printed
    assert "config.yaml:2 switches every way off" in printed
    assert "names no way" not in printed  # They may name the missing bundle's.


def test_status_names_a_switch_that_names_no_way(bundle, user):
    user.write_way("food/bread", "pattern: loaf")
    write(user.home / "config.yaml", "\n\nways: {food: false}\ndisabled_domains: fod")
    printed = ways("status").stdout
    assert "config.yaml:3: `ways`: `food` names no way; did you mean `food/*`?" in printed
    assert "`fod` names no way; did you mean `food`?" in printed


@pytest.fixture
def teams(small):
    """A bundle that is not the starter."""
    write(small / "ways/NOTES.txt", "Ours.")
    Manifest.read(small).write(small)
    return Manifest.read(small).id


def installed():
    return ways_json("status")["bundle"]["id"]


def test_after_the_venv_has_moved_install_mends_the_hooks_and_keeps_the_bundle(small, teams, user):
    ways("install", small)
    shutil.rmtree(small)
    write(user.claude_settings, user.claude_settings.read_text().replace("/hooks'", "/gone'"))
    assert "run `ways install` again" in ways("status", status=1).stdout
    ways("install")
    assert installed() == teams
    ways("install", "--project", "--host", "opencode")
    assert installed() == teams
    assert "no multilingual lane" in ways("install", "--language", "de", status=1).stderr
    ways("install", "--language", "en-US")
    assert installed() == teams


def test_a_damaged_bundle_is_fetched_again_or_named_but_never_swapped(small, teams, user):
    ways("install", small)
    write(user.home / "bundle/ways/NOTES.txt", "Damaged.")
    ways("install")
    assert installed() == teams
    write(user.home / "bundle/ways/NOTES.txt", "Damaged.")
    shutil.rmtree(small)
    assert "or `ways install starter`" in ways("install", status=1).stderr
    assert Manifest.read(user.home / "bundle").id == teams


def test_any_replacement_can_be_rolled_back_and_so_can_that(small, teams):
    ways("install", small)
    assert "--rollback" in ways("install", "starter").stdout
    assert installed() == starter_id()
    ways("update", "--rollback")
    assert installed() == teams
    ways("update", "--rollback")
    assert installed() == starter_id()


@pytest.mark.parametrize("first", ["command", "hook"])
def test_an_installed_starter_follows_the_packages_until_it_is_rolled_back(
    small, teams, user, first
):
    ways("install", small)
    write(user.home / "bundle/source.json", '{"source": null}')
    if first == "hook":
        Claude(user, user.installed_command()).start()
    else:
        assert "The starter is now this release's" in ways("stop").stderr
    eventually(lambda: Manifest.read(user.home / "bundle").id == starter_id())
    ways("update", "--rollback")
    assert installed() == teams
    assert "the installed starter is not this release's" in ways("status").stdout


def test_uninstall_names_a_file_that_it_cannot_read_and_keeps_the_bundle(small, user):
    ways("install", small, "--host", "codex", "--host", "claude")
    hooks = user.account / ".codex/hooks.json"
    write(hooks, hooks.read_text() + ",")
    assert f"{hooks}:" in ways("uninstall", status=1).stderr
    ways("uninstall", "--host", "claude")
    assert (user.home / "bundle").exists()


def test_status_leads_with_what_is_broken_and_lists_only_changed_settings(user):
    write(user.home / "config.yaml", "retention_days: 7\nsubagents: true")
    printed = ways("status", status=1).stdout
    assert printed.startswith("Broken\n")
    assert ("retention_days" in printed, "subagents" in printed) == (True, False)
    assert "idle_seconds" in ways("status", "--all", status=1).stdout


def test_status_names_a_read_only_home(bundle, user):
    user.home.chmod(0o500)
    printed = run("ways", "status", status=1, preexec_fn=obeying_permissions).stdout
    assert f"{user.home} cannot be written to" in printed
