"""The text that stands for a way. A skill is long and needs its folder, so it is pointed at."""

from ways_runtime.hosts.host import Host
from ways_runtime.library.way import Way
from ways_runtime.text.safe import one_line

_NAME_CHARS = 100


def text_of(way: Way, host: Host) -> str:
    if way.skill is None:
        return way.body
    how = f"read {way.source} and follow it. The paths in it are relative to its folder."
    known_as = host.skill_name(way)
    if known_as:
        how = f"load `{known_as}` with the {host.skill_tool} tool. It lies at {way.source}"
    return (
        f"The skill `{one_line(way.skill.name, _NAME_CHARS)}` may apply here. "
        f"{way.skill.description}\n\nIf it does, {how}"
    )
