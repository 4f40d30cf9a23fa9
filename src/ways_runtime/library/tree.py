"""Walking one root."""

import os
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ways_runtime.files import Stamp, is_inside, stamp
from ways_runtime.library.examples import examples_file, read_examples, with_examples
from ways_runtime.library.names import EXAMPLES, fold_name
from ways_runtime.library.reader import Reader, all_readers
from ways_runtime.library.way import Example, Root, Way
from ways_runtime.limits import LIBRARY_WAYS
from ways_runtime.problems import Location, Problems

_PASSED_OVER = re.compile(
    r"^\.|^node_modules$|^__pycache__$|~$|([-_.]bak|\.(backup|old|orig))([-._]?\d[\d\-._t]*)?$"
)


@dataclass
class Tree:
    """The ways under a root, as they were when read."""

    root: Root
    ways: list[Way] = field(default_factory=list)
    problems: Problems = field(default_factory=Problems)
    lessons: dict[str, tuple[Example, ...]] = field(default_factory=dict)
    """Examples in a folder with no way, by its id. They are for another root's way of that id."""
    stamps: dict[str, Stamp] = field(default_factory=dict)
    """Of every folder and file that was read. A new file changes its folder's stamp."""


def read_tree(root: Root) -> Tree:
    tree = Tree(root, stamps={str(root.folder): stamp(root.folder)})
    folders = list(walk(tree))
    readers = all_readers()
    count = sum(any(map(reader.could_be_way, files)) for files in folders for reader in readers)
    if count > LIBRARY_WAYS:
        cause = f"{count:,} ways, and a library holds at most {LIBRARY_WAYS:,}"
        tree.problems.error(Location(root.folder), cause, "split it into smaller libraries")
        return tree
    for files in folders:
        _read_folder(files, readers, tree)
    return tree


def _read_folder(files: dict[str, Path], readers: list[Reader], tree: Tree) -> None:
    for name, path in files.items():
        if name.endswith(EXAMPLES) or any(reader.watches(name) for reader in readers):
            tree.stamps[str(path)] = stamp(path)
    ways = [way for reader in readers for way in reader.read(tree.root, files, tree.problems)]
    ways, unowned = with_examples(ways, files, tree.problems)
    tree.ways += ways
    for path in unowned:
        if ways:
            remedy = f"rename it to {examples_file(ways[0].source).name}"
            tree.problems.warn("orphan sidecar", Location(path), "no way has this name", remedy)
        else:
            way = unicodedata.normalize("NFC", path.parent.relative_to(tree.root.folder).as_posix())
            tree.lessons[way] = tree.lessons.get(way, ()) + read_examples(path, tree.problems)


def walk(tree: Tree) -> Iterator[dict[str, Path]]:
    """Each folder's files by folded name, parents first."""
    if tree.root.folder.is_dir() and _allowed(tree.root.folder, tree):
        yield from _walk(tree.root.folder, tree, frozenset())


def _walk(folder: Path, tree: Tree, above: frozenset[str]) -> Iterator[dict[str, Path]]:
    real = os.path.realpath(folder)
    if real in above:
        return
    tree.stamps[str(folder)] = stamp(folder)
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        cause = f"cannot be listed ({error.strerror})"
        tree.problems.error(Location(folder), cause, "check its permissions")
        return

    files: dict[str, Path] = {}
    subfolders = []
    for entry in entries:
        path, name = folder / entry.name, fold_name(entry.name)
        if is_passed_over(name) or (entry.is_symlink() and not _allowed(path, tree)):
            continue
        if os.path.isdir(path):
            subfolders.append(path)
        elif os.path.isfile(path):
            files[entry.name if name in files else name] = path
        elif name.endswith(".md"):
            tree.problems.error(
                Location(path), "not a file, or a link to none", "mend or remove it"
            )
    yield files
    for subfolder in subfolders:
        yield from _walk(subfolder, tree, above | {real})


def is_passed_over(name: str) -> bool:
    return bool(_PASSED_OVER.search(name))


def _allowed(path: Path, tree: Tree) -> bool:
    project = tree.root.confined_to
    if project is None or is_inside(path, project):
        return True
    cause = "refused, since it links outside the project"
    tree.problems.error(Location(path), cause, "copy it in, or put it among your own ways")
    return False
