"""Reading one root. After an edit, only the edited way is read again."""

import math
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ways_runtime import registry
from ways_runtime.files import Stamp, size_in, stamp
from ways_runtime.library.examples import examples_file, read_examples, with_examples
from ways_runtime.library.reader import Group, Reader, groups_of, reader_named
from ways_runtime.library.walk import Folder, Walker
from ways_runtime.library.way import (
    EXAMPLES,
    GOLDEN,
    GOLDEN_NONE,
    Example,
    Root,
    Way,
    way_of_lessons,
)
from ways_runtime.limits import FILE_BYTES, LIBRARY_WAYS, PROJECT_ROOT_BYTES
from ways_runtime.problems import Location, Problems


@dataclass
class Tree:
    """The ways under a root, or in a group of its files, as they were when read."""

    root: Root
    ways: list[Way] = field(default_factory=list)
    problems: Problems = field(default_factory=Problems)
    lessons: dict[str, tuple[Example, ...]] = field(default_factory=dict)
    """Examples in a folder with no way, by its id. They are for another root's way of that id."""
    golden_files: list[Path] = field(default_factory=list)
    stamps: dict[str, Stamp] = field(default_factory=dict)
    """Of every folder and file that was read. A new file changes its folder's stamp."""
    size: int = 0
    """The bytes in those files."""
    unread: int = 0
    """Groups of files that there was no time for."""
    _has_changed: bool = False

    def is_current(self) -> bool:
        if not self._has_changed:
            self._has_changed = any(stamp(path) != seen for path, seen in self.stamps.items())
        return not self._has_changed

    def add(self, part: "Tree") -> None:
        self.ways += part.ways
        self.problems += part.problems
        self.lessons |= part.lessons
        self.golden_files += part.golden_files
        self.stamps |= part.stamps
        self.size += part.size


@dataclass
class _Seen:
    """A folder, and what was made of it."""

    listing: Folder
    owner: Reader | None
    groups: list[Group]
    parts: dict[tuple[str, ...], Tree]
    """By the names in each group."""


def read_tree(root: Root) -> Tree:
    return TreeReader(root).read()


class TreeReader:
    """Safe to share between threads."""

    def __init__(self, root: Root) -> None:
        self._root = root
        names = sorted(registry.READERS, key=lambda name: name == registry.OWN_FORMAT)
        self._readers = {name: reader_named(name) for name in names}
        self._walker = Walker(root)
        self._folders: dict[Path, _Seen] = {}
        self._latest: Tree | None = None
        self._lock = threading.Lock()

    def read(self, seconds: float = math.inf) -> Tree:
        """Past `seconds`, what is new or changed is left for the next time."""
        deadline = time.monotonic() + seconds
        if not self._lock.acquire(timeout=seconds if self._latest and seconds < math.inf else -1):
            assert self._latest
            return self._latest
        try:
            if not self._latest or self._latest.unread or not self._latest.is_current():
                self._latest = self._read(deadline)
            return self._latest
        finally:
            self._lock.release()

    def _read(self, deadline: float) -> Tree:
        root = self._root
        tree = Tree(root, stamps={str(root.folder): stamp(root.folder)})
        if root.only_file:
            # Its folder is the project's, where files come and go all the time.
            tree.stamps = {str(root.folder / root.only_file): stamp(root.folder / root.only_file)}
        folders = list(self._walker.walk(tree.problems))
        if len(folders) > LIBRARY_WAYS and self._has_too_many(folders, tree.problems):
            return tree
        earlier, self._folders = self._folders, {}
        for folder, parent in folders:
            inherited = (
                self._folders[parent.path].owner if parent else self._readers.get(root.format)
            )
            seen = self._seen(folder, inherited or self._owner(folder), earlier.get(folder.path))
            self._folders[folder.path] = seen
            if not root.only_file:
                tree.stamps |= {**folder.links, str(folder.path): folder.stamp}
            for group in seen.groups:
                self._add_group(tree, seen, group, deadline)
        return tree

    def _seen(self, folder: Folder, owner: Reader | None, earlier: _Seen | None) -> _Seen:
        parts = earlier.parts if earlier and earlier.owner is owner else {}
        if earlier and earlier.listing is folder and earlier.owner is owner:
            return earlier
        groups = groups_of(folder.files, owner, list(self._readers.values()))
        names = {tuple(group.files) for group in groups}
        return _Seen(folder, owner, groups, {key: parts[key] for key in names & parts.keys()})

    def _add_group(self, tree: Tree, seen: _Seen, group: Group, deadline: float) -> None:
        part = seen.parts.get(tuple(group.files))
        if part and part.is_current():
            tree.add(part)
        elif time.monotonic() > deadline:
            tree.unread += 1
            tree.add(part or Tree(self._root))
        else:
            part = _stamped(group, self._root)
            if self._root.confined_to and tree.size + part.size > PROJECT_ROOT_BYTES:
                cause = (
                    f"not read, since a project's root holds at most {PROJECT_ROOT_BYTES >> 20} MB"
                )
                part.problems.error(
                    Location(seen.listing.path), cause, "move some among your own ways"
                )
                part.size = 0
            else:
                _read_group(group, seen.listing.path, part)
                seen.parts[tuple(group.files)] = part
            tree.add(part)

    def _has_too_many(self, folders: Sequence[tuple[Folder, object]], problems: Problems) -> bool:
        could_be_way = self._readers[self._root.format or registry.OWN_FORMAT].could_be_way
        count = sum(any(map(could_be_way, folder.files)) for folder, _ in folders)
        if count > LIBRARY_WAYS:
            cause = f"{count:,} ways, and a library holds at most {LIBRARY_WAYS:,}"
            problems.error(Location(self._root.folder), cause, "split it into smaller libraries")
        return count > LIBRARY_WAYS

    def _owner(self, folder: Folder) -> Reader | None:
        for reader in self._readers.values():
            if reader.owns(self._root, folder.path, folder.files):
                return reader
        return None


def _stamped(group: Group, root: Root) -> Tree:
    part = Tree(
        root, stamps={str(path): stamp(path) for path in group.reader.also_reads(group.files)}
    )
    for name, path in group.files.items():
        if name.endswith(EXAMPLES) or group.reader.watches(name):
            part.stamps[str(path)] = stamp(path)
        elif name.endswith((GOLDEN, GOLDEN_NONE)):
            part.golden_files.append(path)
    # A larger file is not read, and so costs nothing.
    part.size = sum(size for size in map(size_in, part.stamps.values()) if size <= FILE_BYTES)
    return part


def _read_group(group: Group, folder: Path, part: Tree) -> None:
    try:
        ways = group.reader.read(part.root, group.files, part.problems)
    # Whatever one way's files do to a parser, the other ways must load.
    except Exception as error:
        cause = f"reading {', '.join(group.files)} failed with {type(error).__name__}"
        part.problems.error(Location(folder), cause, "simplify the frontmatter")
        return
    part.ways, unowned = with_examples(ways, group.files, part.problems)
    for path in unowned:
        if ways:
            remedy = f"rename it to {examples_file(ways[0].source).name}"
            part.problems.warn("orphan sidecar", Location(path), "no way has this name", remedy)
        else:
            way = way_of_lessons(folder.relative_to(part.root.folder).as_posix())
            part.lessons[way] = part.lessons.get(way, ()) + read_examples(path, part.problems)
