"""Listing a root's folders, each once, within the limits."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ways_runtime import limits
from ways_runtime.files import Stamp, is_inside, stamp
from ways_runtime.library.way import Root, fold_name
from ways_runtime.problems import Location, Problems

_PASSED_OVER = re.compile(
    r"^\.(?!cursorrules$)|^node_modules$|^__pycache__$|~$"
    r"|([-_.]bak|\.(backup|old|orig))([-._]?\d[\d\-._t]*)?$"
)
_MARKDOWN = (".md", ".mdc", ".markdown", ".cursorrules")


@dataclass
class Folder:
    path: Path
    stamp: Stamp
    files: dict[str, Path] = field(default_factory=dict)
    """By folded name."""
    subfolders: list[Path] = field(default_factory=list)
    linked_folders: list[Path] = field(default_factory=list)
    problems: Problems = field(default_factory=Problems)
    links: dict[str, Stamp] = field(default_factory=dict)
    """Of what each link in it leads to, which can change while the folder does not."""


class Walker:
    """It lists a folder again only when that has changed, or has links that must be checked."""

    def __init__(self, root: Root) -> None:
        self._root = root
        self._listed: dict[Path, Folder] = {}

    def walk(self, problems: Problems) -> Iterator[tuple[Folder, Folder | None]]:
        """Each folder with its parent, parents first. Links come last, and lose to real folders."""
        root = self._root
        if not root.folder.is_dir() or not _is_allowed(root.folder, root, problems):
            return
        entries_left = limits.PROJECT_ROOT_ENTRIES if root.confined_to else limits.ROOT_ENTRIES
        real: list[tuple[Path, Folder | None, int]] = [(root.folder, None, 0)]
        linked: list[tuple[Path, Folder | None, int]] = []
        seen: set[Stamp] = {None}
        earlier, self._listed = self._listed, {}
        while real or linked:
            path, parent, depth = real.pop() if real else linked.pop(0)
            # A stamp holds the inode, so it is the same by whichever link a folder is reached.
            now = stamp(path)
            if now in seen:
                continue
            seen.add(now)
            if depth > limits.FOLDER_DEPTH:
                cause = f"folders more than {limits.FOLDER_DEPTH} deep are not read"
                problems.warn("too deep", Location(path), cause, "move its ways further up")
                continue
            folder = earlier.get(path)
            if folder is None or folder.stamp != now or folder.links:
                folder = _list(path, root)
            self._listed[path] = folder
            entries_left -= len(folder.files) + len(folder.subfolders) + len(folder.linked_folders)
            if entries_left < 0:
                cause = "this root has too many files, so from here on it is not read"
                problems.error(Location(path), cause, "move what is not guidance elsewhere")
                return
            problems.extend(folder.problems)
            yield folder, parent
            real += [(subfolder, folder, depth + 1) for subfolder in reversed(folder.subfolders)]
            linked += [(subfolder, folder, depth + 1) for subfolder in folder.linked_folders]


def is_passed_over(name: str) -> bool:
    return bool(_PASSED_OVER.search(name))


def _list(path: Path, root: Root) -> Folder:
    folder = Folder(path, stamp(path))
    try:
        entries = sorted(os.scandir(path), key=lambda entry: entry.name)
    except OSError as error:
        cause = f"cannot be listed ({error.strerror})"
        folder.problems.error(Location(path), cause, "check its permissions")
        return folder
    for entry in entries:
        name = fold_name(entry.name)
        if is_passed_over(name) or root.only_file not in ("", name):
            continue
        child = path / entry.name
        if entry.is_symlink():
            folder.links[str(child)] = stamp(child)
            if not _is_allowed(child, root, folder.problems):
                continue
        if os.path.isfile(child):
            folder.files[entry.name if name in folder.files else name] = child
        elif entry.is_dir(follow_symlinks=False):
            folder.subfolders.append(child)
        elif os.path.isdir(child):
            folder.linked_folders.append(child)
        elif name.endswith(_MARKDOWN):
            cause = "not a file, or a link to none"
            folder.problems.error(Location(child), cause, "mend or remove it")
    return folder


def _is_allowed(path: Path, root: Root, problems: Problems) -> bool:
    if root.confined_to is None:
        return True
    if not is_inside(path, root.confined_to):
        cause = "refused, since it links outside the project"
        problems.error(Location(path), cause, "copy it in, or put it among your own ways")
        return False
    is_guidance = fold_name(path.name).endswith(_MARKDOWN) and os.path.isfile(path)
    if is_guidance and not fold_name(os.path.realpath(path)).endswith(_MARKDOWN):
        cause = "refused, since it links to a file that is not Markdown"
        problems.error(Location(path), cause, "replace the link with the text")
        return False
    return True
