"""Gemini CLI."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from ways_runtime.hosts.event import Event
from ways_runtime.hosts.gemini import events
from ways_runtime.hosts.gemini.transcript import GeminiTranscript
from ways_runtime.hosts.host import Site
from ways_runtime.hosts.shared.hook_file import HookFile, Json
from ways_runtime.hosts.shared.payload import Payload
from ways_runtime.hosts.shared.protocol import TIMEOUT_SECONDS, SettingsHost
from ways_runtime.hosts.shared.replay import saved_events
from ways_runtime.text.room import Room


class Gemini(SettingsHost):
    title = "Gemini CLI"
    program = "gemini"
    # A command's output and our text together lose their middle past about 40,000.
    room = Room(20_000)
    event_names = tuple(events.ACTIONS)
    timeout = 1000 * TIMEOUT_SECONDS
    may_have_comments = True
    project_file = ".gemini/settings.json"
    prompt_event = "BeforeAgent"
    skill_tool = "activate_skill"
    skill_homes = (".gemini", ".agents")

    def refusal(self, event: Event, reason: str) -> Json:
        return {"decision": "deny", "reason": reason}

    def read(self, payload: bytes, environment: Mapping[str, str]) -> Event | None:
        return events.read_event(Payload.parse(payload), environment)

    def saved_events(self, transcript: Path) -> Iterator[tuple[int, Event]]:
        return saved_events(transcript, GeminiTranscript, events.SavedActions())

    def user_file(self, site: Site) -> Path:
        home = Path(site.environment.get("GEMINI_CLI_HOME") or "~").expanduser()
        return home / ".gemini/settings.json"

    def obstacles(self, site: Site, file: HookFile) -> list[str]:
        if Payload(file.content).part("hooksConfig").fields.get("enabled") is not False:
            return []
        cause = f"{self.path(site)} turns `hooksConfig.enabled` off"
        return [f"{cause}, so nothing will fire; remove it"]
