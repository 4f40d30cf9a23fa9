"""The Reader seam: from the files of one format to ways."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol

from ways_runtime import registry
from ways_runtime.library.way import Root, Way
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

    def settings_files(self, places: Places, project: Path) -> Sequence[Path]:
        """The files that `roots` depends on."""
        return ()


def reader_named(name: str) -> Reader:
    reader: Reader = registry.load(registry.READERS[name])()
    return reader
