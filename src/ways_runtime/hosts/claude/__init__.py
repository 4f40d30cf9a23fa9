"""Claude Code."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from ways_runtime.files import is_inside
from ways_runtime.hosts.claude import events
from ways_runtime.hosts.claude.agent_ways import steps_to_switch
from ways_runtime.hosts.claude.transcript import ClaudeTranscript
from ways_runtime.hosts.event import Event
from ways_runtime.hosts.host import Hooks, Site
from ways_runtime.hosts.shared.hook_file import HookFile
from ways_runtime.hosts.shared.payload import Payload
from ways_runtime.hosts.shared.protocol import SettingsHost
from ways_runtime.hosts.shared.replay import saved_events
from ways_runtime.hosts.shared.their_files import write_exactly
from ways_runtime.library.way import Way
from ways_runtime.text.room import Room

_PLUGIN = "ways@ways-runtime"


class ClaudeCode(SettingsHost):
    title = "Claude Code"
    program = "claude"
    # Past this, the model gets only a preview.
    room = Room(10_000)
    event_names = tuple(events.ACTIONS)
    renews_hooks = True
    loads_itself = ("claude-rules",)
    skill_tool = events.SKILL_TOOL
    # The local file, since the command names paths of this machine.
    project_file = ".claude/settings.local.json"

    def read(self, payload: bytes, environment: Mapping[str, str]) -> Event | None:
        return events.read_event(Payload.parse(payload), environment)

    def saved_events(self, transcript: Path) -> Iterator[tuple[int, Event]]:
        return saved_events(transcript, ClaudeTranscript, events.saved_actions)

    def user_file(self, site: Site) -> Path:
        return site.places.claude / "settings.json"

    def hooks(self, site: Site) -> Hooks:
        plugins = (settings.part("enabledPlugins") for _, settings in self._settings(site))
        by_plugin = any(own.fields.get(_PLUGIN) for own in plugins)
        return replace(super().hooks(site), by_plugin=by_plugin)

    def renew(self, site: Site, renewed: Callable[[str], str]) -> list[Path]:
        changed = []
        for path, _ in self._settings(site):
            file = HookFile.read(path)
            outdated = [
                hook.command for hook in file.own_hooks() if hook.command != renewed(hook.command)
            ]
            if outdated and (site.project is None or is_inside(path, site.project)):
                write_exactly(path, file.with_groups(self.groups(renewed(outdated[0]))).source.text)
                changed.append(path)
        return changed

    def skill_name(self, way: Way) -> str:
        """It knows a skill by its folder, and none that lies deeper."""
        folder, _, rest = way.file.partition("/")
        if not rest or "/" in rest:
            return ""
        if way.root.home.startswith("plugin:"):
            return f"{way.root.home.removeprefix('plugin:')}:{folder}"
        return folder if way.root.home == ".claude" else ""

    def obstacles(self, site: Site, file: HookFile) -> list[str]:
        return [
            f"{path} sets `disableAllHooks`, so nothing will fire; remove it"
            for path, settings in self._settings(site)
            if settings.fields.get("disableAllHooks")
        ]

    def advice(self, site: Site) -> list[str]:
        return steps_to_switch(site.places, site.project or Path.cwd(), site.environment)

    def _settings(self, site: Site) -> list[tuple[Path, Payload]]:
        paths = [self.path(site)]
        if site.project:
            paths.append(site.project / ".claude/settings.json")
        return [(path, Payload.parse(path.read_bytes())) for path in paths if path.is_file()]
