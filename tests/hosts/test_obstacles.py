"""What a client's own settings and payloads change, beyond the usual case."""

import json

import pytest
import yaml

from support.files import write, write_rows
from support.programs import REPOSITORY, ways
from ways_runtime.hosts.gemini import GeminiTranscript


@pytest.fixture
def gemini(own_home, bundle):
    ways("install", bundle, "--host", "gemini")
    return own_home / ".gemini/settings.json"


def test_status_says_when_gemini_has_our_named_hook_disabled(gemini):
    settings = json.loads(gemini.read_text())
    name = settings["hooks"]["BeforeAgent"][0]["hooks"][0]["name"]
    write(gemini, json.dumps(settings | {"hooksConfig": {"disabled": [name]}}))
    assert "`hooksConfig.disabled`" in ways("status", status=1).stdout


def test_status_says_when_gemini_does_not_trust_the_folder(gemini, user):
    rules = gemini.with_name("trustedFolders.json")
    write(rules, json.dumps({str(user.project): "DO_NOT_TRUST"}))
    assert "Gemini CLI does not trust" in ways("status", status=1).stdout
    write(rules, json.dumps({str(user.project.parent): "TRUST_FOLDER"}))
    ways("status")


@pytest.mark.parametrize(("model", "window"), [("gemini-3-pro", 1_048_576), ("gemma-4", 256_000)])
def test_the_window_in_gemini_is_the_models(tmp_path, model, window):
    row = {"type": "gemini", "model": model, "tokens": {"input": 7}}
    assert GeminiTranscript(str(write_rows(tmp_path / "chat.jsonl", row))).usage().window == window


def test_a_commands_files_are_taken_from_the_folder_that_opencode_names(claude, user):
    user.write_way("t/a", "globs: web/*.txt")
    claude.host = "opencode"
    given = {"command": "echo a > a.txt", "workdir": "web"}
    assert claude.tool("bash", given, "PostToolUse").ways == ["t/a"]


def test_the_pre_commit_hook_runs_for_a_commit_that_only_deletes():
    [hook] = yaml.safe_load((REPOSITORY / ".pre-commit-hooks.yaml").read_text())
    assert (hook["always_run"], hook["pass_filenames"]) == (True, False)
