"""The Reader seam: from the files of one format to ways."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from ways_runtime import registry
from ways_runtime.library.way import EXAMPLES, GOLDEN, Root, Way, sidecar_stem
from ways_runtime.places import Places
from ways_runtime.problems import Problems


class Reader(Protocol):
    """Names are in lower case."""

    one_way_a_folder: bool = False
    """Otherwise each file is a way by itself, and is read apart from the others."""

    def could_be_way(self, name: str) -> bool:
        """In a folder of this format."""

    def watches(self, name: str) -> bool:
        """Whether a change to a file of this name can change a way."""
        return self.could_be_way(name)

    def also_reads(self, files: Mapping[str, Path]) -> Sequence[Path]:
        """Files elsewhere that these depend on."""
        return ()

    def owns(self, root: Root, folder: Path, files: Mapping[str, Path]) -> bool:
        """Whether this folder, and all below it, holds this format and no other."""
        return False

    def knows_by_name(self, name: str) -> bool:
        """In a folder that no reader owns, a file goes to the first reader that knows it."""
        return self.could_be_way(name)

    def read(self, root: Root, files: Mapping[str, Path], problems: Problems) -> list[Way]:
        """The ways among files of one folder. One with an error is left out."""

    def roots(self, places: Places, project: Path) -> Sequence[Root]:
        """Where its own tools keep this format, strongest first."""
        return ()


def reader_named(name: str) -> Reader:
    reader: Reader = registry.load(registry.READERS[name])()
    return reader


class Group(NamedTuple):
    reader: Reader
    files: dict[str, Path]


def groups_of(
    files: dict[str, Path], owner: Reader | None, readers: Sequence[Reader]
) -> list[Group]:
    """With no owner, the last reader gets whatever the others do not know."""
    rest = Group(owner or readers[-1], {})
    single: dict[str, Group] = {}
    by_stem: dict[str, Group] = {}
    for name, path in files.items():
        reader = _single_file_reader(name, owner, readers)
        if reader:
            single[name] = Group(reader, {name: path})
            by_stem.setdefault(sidecar_stem(name), single[name])
    for name, path in files.items():
        if name not in single:
            stem = name.removesuffix(EXAMPLES).removesuffix(GOLDEN).removesuffix(".instructions")
            by_stem.get(stem, rest).files[name] = path
    return [group for group in (rest, *single.values()) if group.files]


def _single_file_reader(
    name: str, owner: Reader | None, readers: Sequence[Reader]
) -> Reader | None:
    if owner is None:
        owner = next((reader for reader in readers if reader.knows_by_name(name)), None)
    if owner and not owner.one_way_a_folder and owner.could_be_way(name):
        return owner
    return None
