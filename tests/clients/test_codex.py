"""Codex runs a hook only once the user has trusted it."""

import json
import subprocess

from support.clients.model import markers
from support.clients.programs import INSTALLED
from support.files import ABOUT_BAKING, write
from support.programs import git, ways


def hooks_that_codex_lists(client):
    requests = [
        {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "t", "version": "1"}}},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [str(client.folder)]}},
    ]
    with subprocess.Popen(
        [INSTALLED / "codex", "app-server", *client.settings()],
        env=client.environment(),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as server:
        for request in requests:
            print(json.dumps(request), file=server.stdin, flush=True)
            replies = map(json.loads, server.stdout)
            reply = next(message for message in replies if message.get("id") == request["id"])
    return reply["result"]["data"][0]["hooks"]


def test_status_agrees_with_codex_on_trust_and_install_never_grants_it(start, user):
    client = start("codex")
    client.skips_review = False
    config = user.account / ".codex/config.toml"
    assert not config.exists()
    assert "type /hooks" in ways("status", status=1).stdout
    assert not markers(client.say(ABOUT_BAKING))

    entries = (
        f"[hooks.state.{json.dumps(hook['key'])}]\ntrusted_hash = '{hook['currentHash']}'\n"
        for hook in hooks_that_codex_lists(client)
    )
    write(config, "".join(entries))
    assert "One more step" not in ways("install", "--host", "codex").stdout
    ways("status")
    assert markers(client.say(ABOUT_BAKING))["bread"] == 1


def test_status_agrees_with_codex_on_a_trusted_parent_and_on_a_worktree(start, user):
    client = start("codex", "--project")
    git("init", "--quiet")
    git("commit", "--quiet", "--allow-empty", "--message", "Start")
    config = user.account / ".codex/config.toml"
    write(config, f"[projects.{json.dumps(str(user.project.parent))}]\ntrust_level = 'trusted'\n")
    assert not hooks_that_codex_lists(client)
    assert "untrusted project" in ways("status", status=1).stdout

    client.trust_project()
    client.folder = user.project.with_name("worktree")
    git("worktree", "add", "--quiet", client.folder)
    (client.folder / ".codex").mkdir()
    assert hooks_that_codex_lists(client)
    assert "untrusted project" not in ways("status", cwd=client.folder, status=1).stdout


def test_a_reply_with_a_notice_is_not_voided(start, user):
    client = start("codex")
    user.write_way("t/broken", "pattern: (a")
    assert markers(client.say(ABOUT_BAKING)) == {"core": 1, "bread": 1}
    assert "t/broken" in ways("status", status=1).stdout.replace("/broken.md", "")
