import json
import os
import shutil

import pytest

from support.claude import Claude
from support.files import write
from support.programs import ways, ways_json

THEIRS = {
    "model": "some-model",
    "env": {"GREETING": "héllo"},
    "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}], "Other": []},
}


@pytest.fixture
def small(carried_bundle, tmp_path):
    return shutil.copytree(carried_bundle, tmp_path / "bundle")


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


def test_the_first_releases_hooks_still_work_and_status_says_what_they_miss(small, user):
    ways("install", small)
    settings = json.loads(user.claude_settings.read_text())
    matcher = "Bash|PowerShell|Edit|Write|MultiEdit|NotebookEdit|Agent|Task"
    settings["hooks"]["PreToolUse"][0]["matcher"] = matcher
    write(user.claude_settings, json.dumps(settings))
    assert "miss some tools" in ways("status").stdout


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
    whole = shutil.copytree(small, tmp_path / "packed/bundle")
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
    assert "config.yaml:3: `ways`: `food` names no way; did you mean `food/*`?" in printed
    assert "`fod` names no way; did you mean `food`?" in printed
