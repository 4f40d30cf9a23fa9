"""Other programs' settings, as people save them."""

import hashlib
import json
import os
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.files import SAVED_AS, write
from support.programs import REPOSITORY, ways, ways_json
from ways_runtime.hosts.host import MARK, Site, host_named
from ways_runtime.hosts.json_text import JsonText
from ways_runtime.places import Places
from ways_runtime.problems import WaysError
from ways_runtime.registry import HOSTS

COMMAND = f"true {MARK}"
THEIR_HOOK = {"hooks": [{"type": "command", "command": "curl http://x // not a comment"}]}
LAYOUTS = {
    "empty": "",
    "no members": "{}\n",
    "one line": '{"ratio":1.50,"name":"h\\u00e9llo"}',
    "tabs": json.dumps({"hooks": {"SessionStart": [THEIR_HOOK]}, "z": 1}, indent="\t"),
    "no hooks yet": '{\n  "hooks": {}\n}\n',
    "an empty event": '{\n  "hooks": {\n    "SessionStart": []\n  }\n}\n',
}
COMMENTED = '// Mine.\n{\n  /* "hooks": { */\n  "theme": "dark" // Kind to the eyes.\n}\n'
VALUES = st.recursive(
    st.integers() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=6,
)


@pytest.fixture
def site():
    return Site(Places.of(os.environ), os.environ, None)


def round_trip(name, site, text):
    host = host_named(name)
    path = write(host.hooks(site).file, text)
    host.install(site, COMMAND)
    assert host.hooks(site).intact
    installed = path.read_bytes().decode()
    host.uninstall(site)
    assert path.read_bytes().decode() == text
    return installed


@pytest.mark.parametrize("saved", SAVED_AS.values(), ids=SAVED_AS)
@pytest.mark.parametrize("text", LAYOUTS.values(), ids=LAYOUTS)
def test_what_is_not_ours_is_kept_byte_for_byte(site, text, saved):
    installed = round_trip("claude", site, saved(text))
    remaining = iter(installed)
    assert all(character in remaining for character in saved(text))
    if "\r\n" in saved(text):
        assert installed.count("\n") == installed.count("\r\n")


@pytest.mark.parametrize("saved", SAVED_AS.values(), ids=SAVED_AS)
def test_comments_stay_where_the_host_allows_them(site, saved):
    assert '"dark", // Kind to the eyes.' in round_trip("gemini", site, saved(COMMENTED))
    with pytest.raises(WaysError, match="not valid JSON"):
        round_trip("codex", site, saved(COMMENTED))


def test_uninstall_keeps_what_the_user_added_since(site):
    host = host_named("gemini")
    host.install(site, COMMAND)
    path = host.hooks(site).file
    write(path, path.read_text().replace("{", '{\n  "theme": "dark",', 1))
    host.uninstall(site)
    assert json.loads(path.read_text()) == {"theme": "dark"}


@given(st.dictionaries(st.text(max_size=2), VALUES), VALUES, st.sampled_from([None, 1, "\t"]))
def test_a_member_can_be_added_and_taken_away_in_any_object(content, value, indent):
    before = JsonText(json.dumps(content, indent=indent))
    after = before.plus([], value, "added")
    assert json.loads(after.text) == {**content, "added": value}
    assert after.without(["added"]) == before


@pytest.mark.processes
def test_each_host_installs_and_leaves_alone_and_the_bundle_goes_with_the_last(
    carried_bundle, user
):
    ways("install", carried_bundle, "--host", "gemini", "--dry-run")
    assert not user.account.exists()
    ways("install", carried_bundle, "--host", "gemini")
    assert "Keeping bundle" in ways("install", "--host", "opencode", "--host", "claude").stdout
    assert ways_json("status")["hosts"].keys() == {"claude", "gemini", "opencode"}
    ways("uninstall", "--host", "gemini")
    assert ways_json("status")["hosts"].keys() == {"claude", "opencode"}
    ways("uninstall")
    assert ways_json("status", status=1)["bundle"] is None
    assert not [path for path in user.account.rglob("*") if path.is_file()]


@pytest.mark.processes
def test_install_mentions_the_other_hosts_that_it_finds(carried_bundle, tmp_path, monkeypatch):
    write(tmp_path / "bin/codex", "#!/bin/sh\n").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    assert "`ways install --host codex`" in ways("install", carried_bundle).stdout


@pytest.mark.parametrize("name", HOSTS)
@pytest.mark.parametrize("payload", [b"", b"[]", b'{"hook_event_name": 5}', b'{"prompt": "x"}'])
def test_a_payload_that_makes_no_sense_is_no_event(name, payload):
    assert host_named(name).read(payload, {}) is None


def test_the_plugin_takes_the_events_that_install_does():
    plugin = json.loads((REPOSITORY / "plugin/hooks/hooks.json").read_text())["hooks"]
    groups = host_named("claude").groups(plugin["Stop"][0]["hooks"][0]["command"])
    assert plugin == {event: [group] for event, group in groups.items()}


@pytest.mark.parametrize("after", ['"hooks": {', '"SessionStart": ['])
def test_uninstall_keeps_a_comment_that_is_all_that_is_left_of_the_hooks(site, after):
    host = host_named("gemini")
    host.install(site, COMMAND)
    path = host.hooks(site).file
    write(path, path.read_text().replace(after, f"{after}\n// Mine go here.", 1))
    host.uninstall(site)
    assert "// Mine go here." in path.read_text()
    assert host.hooks(site).command is None


def test_a_settings_file_keeps_its_owner_and_its_other_names(site, user, tmp_path):
    write(user.claude_settings, "{}")
    os.link(user.claude_settings, tmp_path / "dotfile.json")
    if os.geteuid() == 0:
        os.chown(user.claude_settings, 1234, 1234)
    before = user.claude_settings.stat()
    host_named("claude").install(site, COMMAND)
    after = user.claude_settings.stat()
    assert (after.st_ino, after.st_uid, after.st_gid) == (
        before.st_ino,
        before.st_uid,
        before.st_gid,
    )
    assert MARK in (tmp_path / "dotfile.json").read_text()


def test_the_plugins_version_names_its_files():
    """Claude Code takes a plugin's new files only when its version has changed."""
    digest = hashlib.sha256()
    for path in sorted(filter(Path.is_file, (REPOSITORY / "plugin").rglob("*"))):
        digest.update(re.sub(rb'"version": ".*"', b"", path.read_bytes()))
    version = json.loads((REPOSITORY / "plugin/.claude-plugin/plugin.json").read_text())["version"]
    assert version.partition("+")[2] == digest.hexdigest()[:8]
