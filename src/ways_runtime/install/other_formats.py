"""The guidance in other tools' formats that lies about unread."""

from collections.abc import Mapping, Sequence

from ways_runtime import registry
from ways_runtime.library.reader import reader_named
from ways_runtime.library.walk import Walker
from ways_runtime.problems import Problems
from ways_runtime.scan.roots import foreign_roots
from ways_runtime.scan.workspace import Workspace


def unread_files(workspace: Workspace) -> dict[str, int]:
    """By format, for those that the `read` setting leaves out."""
    counts = dict.fromkeys((n for n in registry.READERS if n not in workspace.settings.read), 0)
    for root in foreign_roots(workspace.places, workspace.project, counts):
        could_be_way = reader_named(root.format).could_be_way
        for folder, _ in Walker(root).walk(Problems()):
            counts[root.format] += sum(map(could_be_way, folder.files))
    return {name: count for name, count in counts.items() if count}


def how_to_read(found: Mapping[str, int], already_read: Sequence[str], config: object) -> str:
    counts = ", ".join(f"{name} ({count})" for name, count in found.items())
    setting = ", ".join([*already_read, *found])
    return (
        f"Found guidance that is not read: {counts}. To match it too, put `read: [{setting}]` "
        f"in {config}"
    )
