"""Reading one root. After an edit, only the edited folder is read again."""

import math
import threading
import time
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ways_runtime import registry
from ways_runtime.files import Stamp, stamp
from ways_runtime.library.examples import examples_file, read_examples, with_examples
from ways_runtime.library.names import EXAMPLES, GOLDEN, GOLDEN_NONE, sidecar_stem
from ways_runtime.library.reader import Reader, reader_named
from ways_runtime.library.walk import Folder, Walker
from ways_runtime.library.way import Example, Root, Way
from ways_runtime.limits import LIBRARY_WAYS, PROJECT_ROOT_BYTES
from ways_runtime.problems import Location, Problems


@dataclass
class Tree:
    """The ways under a root, or in one of its folders, as they were when read."""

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
    """Folders that there was no time for."""

    def is_current(self) -> bool:
        return all(stamp(path) == seen for path, seen in self.stamps.items())

    def add(self, part: "Tree") -> None:
        self.ways += part.ways
        self.problems += part.problems
        self.lessons |= part.lessons
        self.golden_files += part.golden_files
        self.stamps |= part.stamps
        self.size += part.size


def read_tree(root: Root) -> Tree:
    return TreeReader(root).read()


class TreeReader:
    """Safe to share between threads."""

    def __init__(self, root: Root) -> None:
        self._root = root
        names = sorted(registry.READERS, key=lambda name: name == registry.OWN_FORMAT)
        self._readers = {name: reader_named(name) for name in names}
        self._walker = Walker(root)
        self._parts: dict[Path, tuple[Reader | None, Tree]] = {}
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
        earlier, self._parts = self._parts, {}
        owners: dict[Path | None, Reader | None] = {None: self._readers.get(root.format)}
        for folder, parent in folders:
            owner = owners[parent.path if parent else None] or self._owner(folder)
            owners[folder.path] = owner
            read_by, part = earlier.get(folder.path, (None, None))
            if part is None or read_by is not owner or not part.is_current():
                if time.monotonic() > deadline:
                    tree.unread += 1
                else:
                    read_by, part = owner, self._read_folder(folder, owner, tree.size)
            if part:
                self._parts[folder.path] = (read_by, part)
                tree.add(part)
        return tree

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

    def _read_folder(self, folder: Folder, owner: Reader | None, bytes_read: int) -> Tree:
        readers = [owner] if owner else list(self._readers.values())
        part = Tree(self._root)
        for name, path in folder.files.items():
            if name.endswith(EXAMPLES) or any(reader.watches(name) for reader in readers):
                part.stamps[str(path)] = stamp(path)
            elif name.endswith((GOLDEN, GOLDEN_NONE)):
                part.golden_files.append(path)
        part.size = sum(own.size for own in part.stamps.values() if own)
        if not self._root.only_file:
            part.stamps[str(folder.path)] = folder.stamp
        if self._root.confined_to and bytes_read + part.size > PROJECT_ROOT_BYTES:
            cause = f"not read, since a project's root holds at most {PROJECT_ROOT_BYTES >> 20} MB"
            part.problems.error(Location(folder.path), cause, "move some among your own ways")
            return part
        try:
            _read_files(folder, readers, part)
        # Whatever one way's files do to a parser, the other ways must load.
        except Exception as error:
            cause = f"reading this folder failed with {type(error).__name__}"
            part.problems.error(Location(folder.path), cause, "simplify its frontmatter")
            part.ways.clear()
        return part


def _read_files(folder: Folder, readers: Sequence[Reader], part: Tree) -> None:
    """The last reader gets whatever the others do not know."""
    files, ways = dict(folder.files), []
    for reader in readers[:-1]:
        names = [name for name in files if reader.knows_by_name(name)]
        starts = (*names, *(f"{sidecar_stem(name)}." for name in names))
        known = {name: path for name, path in files.items() if name.startswith(starts)}
        files = {name: path for name, path in files.items() if name not in known}
        if known:
            ways += reader.read(part.root, known, part.problems)
    ways += readers[-1].read(part.root, files, part.problems)

    part.ways, unowned = with_examples(ways, folder.files, part.problems)
    for path in unowned:
        if ways:
            remedy = f"rename it to {examples_file(ways[0].source).name}"
            part.problems.warn("orphan sidecar", Location(path), "no way has this name", remedy)
        else:
            way = unicodedata.normalize("NFC", folder.path.relative_to(part.root.folder).as_posix())
            part.lessons[way] = part.lessons.get(way, ()) + read_examples(path, part.problems)
