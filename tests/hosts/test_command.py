"""The installed command: safe however a host wraps it, and rewritten after an upgrade."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from support.claude import Claude
from support.files import write
from support.programs import ways
from ways_runtime.hooks import client
from ways_runtime.hosts.command import hook_command
from ways_runtime.hosts.host import MARK, host_named

pytestmark = pytest.mark.processes


def released_command(python=sys.executable):
    """The form that 0.1.0 wrote."""
    folder = str(Path(client.__file__).parent)
    program = f"import sys; sys.path.append({folder!a}); import client; client.main()"
    start = shlex.join([python, "-I", "-S", "-c", program])
    home = f'[ -n "$WAYS_HOME" ] || export WAYS_HOME={os.environ["WAYS_HOME"]};'
    return f"{home} {start} 2>/dev/null || /bin/sh -c 'true' {MARK}"


def write_hooks(path, command):
    groups = host_named("claude").groups(command)
    hooks = {event: [group] for event, group in groups.items()}
    hooks["Stop"].append({"hooks": [{"type": "command", "command": "say done # mine"}]})
    return write(path, json.dumps({"hooks": hooks}, indent=2))


@pytest.mark.parametrize("shell", ["sh", "bash"])
@pytest.mark.parametrize("python_is_gone", [False, True])
def test_a_payload_appended_as_a_here_document_is_input(claude, user, shell, python_is_gone):
    user.write_way("t/a", "pattern: alpha")
    command = claude.command.replace(sys.executable, "/gone") if python_is_gone else claude.command
    payload = {"hook_event_name": "UserPromptSubmit", "prompt": "alpha `touch ran` $(touch ran)"}
    wrapped = f"{command} <<'EOF'\n{json.dumps(payload)}\nEOF"
    done = subprocess.run([shell, "-c", wrapped], stdin=subprocess.DEVNULL, capture_output=True)
    assert done.returncode == 0
    assert (b"[[t/a]]" in done.stdout) != python_is_gone
    assert not (user.project / "ran").exists()


@pytest.mark.parametrize("payload", [b"", b'{"hook_event_name": "Stop"}'])
def test_the_first_hook_call_rewrites_our_entries_and_says_so_once(bundle, user, tmp_path, payload):
    files = [user.claude_settings, user.project / ".claude/settings.local.json"]
    for path in files:
        write_hooks(path, released_command())
    claude = Claude(user, released_command())
    notice = json.loads(claude.raw(payload))["systemMessage"]
    expected = write_hooks(tmp_path / "expected.json", hook_command(os.environ)).read_text()
    for path in files:
        assert str(path) in notice
        assert path.read_text() == expected
    ways("stop")
    assert claude.raw(payload) == b""


def test_the_first_command_does_so_too_but_never_a_dry_run(bundle, user):
    before = write_hooks(user.claude_settings, released_command()).read_text()
    ways("install", bundle, "--dry-run")
    assert user.claude_settings.read_text() == before
    assert "up to date" in ways("status").stderr
    assert user.installed_command() == hook_command(os.environ)
    assert "up to date" not in ways("status").output


def test_another_copy_or_home_makes_the_command_safe_and_does_not_take_it_over(user, monkeypatch):
    write_hooks(user.claude_settings, released_command("/other venv/python"))
    expected = hook_command(os.environ).replace(sys.executable, "'/other venv/python'")
    monkeypatch.setenv("WAYS_HOME", str(user.home / "for one command"))
    ways("stop")
    assert user.installed_command() == expected
