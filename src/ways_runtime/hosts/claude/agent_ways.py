"""Noticing agent-ways, whose hooks would inject every way a second time."""

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from ways_runtime.hosts.host import MARK
from ways_runtime.hosts.shared.hook_file import HookFile
from ways_runtime.places import Places
from ways_runtime.problems import WaysError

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
