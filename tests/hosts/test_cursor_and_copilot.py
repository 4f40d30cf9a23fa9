"""Hosts that also run Claude Code's hooks. Cursor's payloads are from others' accounts of it."""

import json
import os
import subprocess

import pytest

from support.files import ABOUT_BAKING, BAKING
from support.programs import ways
from ways_runtime.hosts.command import hook_command


@pytest.fixture(autouse=True)
def library(claude, user, own_home):
    user.write_way("t/bread", BAKING, "[[bread]]")
    user.write_way("t/touch", "commands: ^touch\naction: pause", "[[touch]]")
    user.write_way("t/notes", r"files: notes\.txt$", "[[notes]]")


def from_cursor(user, event, **fields):
    known = {
        "conversation_id": "c",
        "cursor_version": "2.4",
        "workspace_roots": [str(user.project)],
    }
    return json.dumps({"hook_event_name": event, "cwd": "", **known, **fields})


def from_copilot(user):
    known = {"session_id": "s", "timestamp": "2026-01-01T00:00:00Z", "cwd": str(user.project)}
    return json.dumps({"hook_event_name": "UserPromptSubmit", "prompt": ABOUT_BAKING, **known})


@pytest.mark.processes
@pytest.mark.parametrize("hook", ["cursor", "claude"])
@pytest.mark.parametrize("transport", ["pipe", "here-document"])
def test_cursor_gets_each_kind_of_way_once_in_its_own_form(user, hook, transport):
    def send(event, **fields):
        command, payload = hook_command(os.environ, hook), from_cursor(user, event, **fields)
        if transport == "here-document":
            command, payload = f"{command} <<'CURSOR_HOOK_EOF'\n{payload}\nCURSOR_HOOK_EOF", ""
        done = subprocess.run(
            ["/bin/sh", "-c", command], input=payload, capture_output=True, text=True, check=True
        )
        return json.loads(done.stdout or "{}")

    prompt = f"{ABOUT_BAKING} `touch ran`"
    reply = send("beforeSubmitPrompt", prompt=prompt)
    assert reply == {"continue": True, "additional_context": "[[bread]]"}
    assert send("beforeSubmitPrompt", prompt=prompt) == {}
    assert not (user.project / "ran").exists()
    shell = send("preToolUse", tool_name="Shell", tool_input={"command": "touch a"})
    edit = send("preToolUse", tool_name="Write", tool_input={"file_path": "notes.txt"})
    assert [shell["additional_context"], edit["additional_context"]] == ["[[touch]]", "[[notes]]"]


def test_copilot_is_told_from_claude_code_by_its_payload_and_environment(claude, user):
    claude.environment["COPILOT_CLI"] = "1"
    notice, reply = map(json.loads, claude.raw(from_copilot(user).encode()).splitlines())
    assert (notice["type"], reply) == ("progress", {"additionalContext": "[[bread]]"})
    assert claude.prompt(ABOUT_BAKING).context == "[[bread]]"


@pytest.mark.parametrize("host", ["cursor", "copilot"])
def test_with_hooks_in_both_places_only_the_hosts_own_answers(claude, user, bundle, host):
    ways("install", bundle, "--host", host)
    payload = from_cursor(user, "beforeSubmitPrompt", prompt=ABOUT_BAKING)
    if host == "copilot":
        claude.environment["COPILOT_CLI"], payload = "1", from_copilot(user)
    assert claude.raw(payload.encode()) == b""
    claude.host = host
    assert b"[[bread]]" in claude.raw(payload.encode())
