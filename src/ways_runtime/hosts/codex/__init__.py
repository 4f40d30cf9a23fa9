"""Codex CLI."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from ways_runtime.hosts.codex import events
from ways_runtime.hosts.codex.transcript import CodexTranscript
from ways_runtime.hosts.codex.trust import reasons_to_skip
from ways_runtime.hosts.event import Event
from ways_runtime.hosts.host import Site
from ways_runtime.hosts.shared.hook_file import HookFile
from ways_runtime.hosts.shared.payload import Payload
from ways_runtime.hosts.shared.protocol import SettingsHost
from ways_runtime.hosts.shared.replay import saved_events
from ways_runtime.text.room import Room


class Codex(SettingsHost):
    title = "Codex"
    program = "codex"
    # It allows 2,500 tokens of four bytes each, and cuts the middle out of anything longer.
    room = Room(10_000, "utf-8")
    event_names = tuple(events.ACTIONS)
    project_file = ".codex/hooks.json"

    def read(self, payload: bytes, environment: Mapping[str, str]) -> Event | None:
        return events.read_event(Payload.parse(payload))

    def saved_events(self, transcript: Path) -> Iterator[tuple[int, Event]]:
        return saved_events(transcript, CodexTranscript, events.saved_actions)

    def user_file(self, site: Site) -> Path:
        home = Path(site.environment.get("CODEX_HOME") or "~/.codex").expanduser()
        return home.resolve() / "hooks.json"

    def obstacles(self, site: Site, file: HookFile) -> list[str]:
        if not file.own_hooks():
            return []
        config = self.user_file(site).with_name("config.toml")
        return list(reasons_to_skip(file, self.path(site), config, site.project))
