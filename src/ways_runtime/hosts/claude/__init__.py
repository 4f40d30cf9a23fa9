"""Claude Code."""

import json
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path

from ways_runtime.hosts.claude import last_resort
from ways_runtime.hosts.claude.agent_ways import steps_to_switch
from ways_runtime.hosts.claude.events import read_event
from ways_runtime.hosts.claude.replay import saved_events
from ways_runtime.hosts.claude.settings import ClaudeSettings, settings_path
from ways_runtime.hosts.event import Event
from ways_runtime.hosts.host import Hooks, Host, Reply
from ways_runtime.hosts.payload import Payload
from ways_runtime.places import Places


class ClaudeCode(Host):
    title = "Claude Code"
    # Past this, the model gets only a preview.
    room = 10_000
    when_gone = (
        f"grep -c '{last_resort.START}' >/dev/null && echo {shlex.quote(last_resort.NOTICE)}"
    )

    def read(self, payload: bytes, environment: Mapping[str, str]) -> Event | None:
        return read_event(Payload.parse(payload), environment)

    def write(self, event: Event, reply: Reply) -> bytes:
        fields: dict[str, object] = {}
        if reply.guidance:
            output = {"hookEventName": event.name, "additionalContext": reply.guidance}
            fields["hookSpecificOutput"] = output
        if reply.notice:
            fields["systemMessage"] = reply.notice
        return json.dumps(fields).encode()

    def prompt_payload(self, session: str, folder: Path, prompt: str) -> bytes:
        fields = {"session_id": session, "cwd": str(folder), "prompt": prompt}
        return json.dumps({"hook_event_name": "UserPromptSubmit", **fields}).encode()

    def saved_events(self, transcript: Path) -> Iterator[tuple[int, Event]]:
        return saved_events(transcript)

    def hooks(self, places: Places, project: Path | None) -> Hooks:
        settings = ClaudeSettings.read(settings_path(places, project))
        command = next(iter(settings.own_commands().values()), None)
        intact = command is not None and settings.has_hooks(command)
        problems = []
        if settings.content.get("disableAllHooks"):
            problems.append(f"{settings.path} sets `disableAllHooks`; remove it")
        return Hooks(settings.path, command, intact, tuple(problems))

    def install(self, places: Places, project: Path | None, command: str) -> None:
        settings = ClaudeSettings.read(settings_path(places, project))
        settings.write(settings.with_hooks(command))

    def uninstall(self, places: Places, project: Path | None) -> None:
        settings = ClaudeSettings.read(settings_path(places, project))
        settings.write(settings.without_hooks())

    def advice(self, places: Places, project: Path, environment: Mapping[str, str]) -> list[str]:
        return steps_to_switch(places, project, environment)
