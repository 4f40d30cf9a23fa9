"""The files that an `apply_patch` call changes."""

import os
import re

from ways_runtime.hosts.event import Change, Edit

_HEADER = re.compile(r"[ \t]*\*\*\* (?:Add File|Update File|Delete File|Move to): (.+)")


def patch_edit(patch: str, folder: str) -> Edit:
    """Its paths are as the model wrote them, and so may be relative to `folder`."""
    added: dict[str, list[str]] = {}
    lines: list[str] = []
    for line in patch.split("\n"):
        header = _HEADER.match(line)
        if header:
            lines = added.setdefault(absolute(header[1].strip(), folder), [])
        elif line.startswith("+"):
            lines.append(line[1:])
    return Edit(tuple(Change(path, "\n".join(lines)) for path, lines in added.items()))


def absolute(path: str, folder: str) -> str:
    return os.path.normpath(os.path.join(folder, path))
