"""Claude Code: its settings, and any sign there of agent-ways, whose ways would come twice."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ways_runtime.files import is_inside
from ways_runtime.hosts.claude import events, skills
from ways_runtime.hosts.claude.transcript import ClaudeTranscript
from ways_runtime.hosts.event import Event
from ways_runtime.hosts.hook_file import HookFile
from ways_runtime.hosts.host import MARK, Hooks, Site
from ways_runtime.hosts.loading import Instructions
from ways_runtime.hosts.payload import Payload
from ways_runtime.hosts.protocol import SettingsHost, saved_events
from ways_runtime.hosts.their_files import write_exactly
from ways_runtime.library.way import Root, Way
from ways_runtime.places import Places
from ways_runtime.problems import WaysError
from ways_runtime.text.safe import SizeLimit

_PLUGIN = "ways@ways-runtime"


class ClaudeCode(SettingsHost):
    title = "Claude Code"
    program = "claude"
    # Past this, the model gets only a preview.
    limit = SizeLimit(10_000)
    event_names = tuple(events.ACTIONS)
    renews_hooks = True
    loads_itself = ("claude-rules",)
    skill_tool = events.SKILL_TOOL
    instructions = Instructions(
        ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"),
        importing=(".md",),
        nested_on=("read", "edit", "command"),
        fallback=Instructions(("AGENTS.md",), importing=(".md",), nested_on=("read", "command")),
    )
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
        by_plugin = any(enabled.fields.get(_PLUGIN) for enabled in plugins)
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

    def skill_roots(self, places: Places, folder: Path) -> Sequence[Root]:
        return skills.skill_roots(places, folder)

    def skill_settings(self, places: Places, folder: Path) -> Sequence[Path]:
        return skills.settings_files(places, folder)

    def skill_name(self, way: Way) -> str:
        """It knows a skill by its folder, and none that lies deeper."""
        if way.file.count("/") > 1:
            return ""
        if way.root.home.startswith(skills.PLUGIN):
            return f"{way.root.home.removeprefix(skills.PLUGIN)}:{way.source.parent.name}"
        return way.source.parent.name if "/" in way.file else ""

    def own_command(self, site: Site) -> Path:
        return self.path(site).with_name("commands") / "ways.md"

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


_ITS_HOOK = re.compile(r"""hooks/ways\b|agent-ways|(?:^|[\s/"'])ways["']?\s+\w""")


def steps_to_switch(places: Places, project: Path, environment: Mapping[str, str]) -> list[str]:
    """Empty when there is no sign of it."""
    files = [places.claude / "settings.json", *sorted(project.glob(".claude/settings*.json"))]
    steps = [
        f"Remove its {count} hook(s) from {path}, or each way will be shown twice."
        for path in dict.fromkeys(files)
        if (count := _its_hooks(path))
    ]
    folder = places.claude / "hooks" / "ways"
    if folder.is_dir():
        steps.append(
            f"To keep the ways in {folder}, set `user_ways: {folder}` in {places.config_file}, "
            f"or copy the ones you want to {places.config / 'ways'}."
        )
    steps += [
        f"Remove {program} from PATH, or put this `ways` before it."
        for program in _other_programs(environment.get("PATH", "").split(os.pathsep))
    ]
    return steps


def _its_hooks(path: Path) -> int:
    with suppress(WaysError):
        commands = (hook.command for hook in HookFile.read(path).hooks())
        return sum(MARK not in c and bool(_ITS_HOOK.search(c)) for c in commands)
    return 0


def _other_programs(folders: Iterable[str]) -> list[Path]:
    others = []
    for program in dict.fromkeys(Path(folder, "ways") for folder in folders if folder):
        with suppress(OSError), program.open("rb") as file:
            head = file.read(4096)
            # A version manager's shim starts whichever copy is active, which is this one.
            ours = b"ways_runtime" in head or program.parent.name == "shims"
            if os.access(program, os.X_OK) and not ours:
                others.append(program)
    return others
