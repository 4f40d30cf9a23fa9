"""The Reader seam: from the files of one format to ways."""

from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

from ways_runtime import registry
from ways_runtime.library.way import Root, Way
from ways_runtime.problems import Problems


class Reader(Protocol):
    """Names are in lower case."""

    def watches(self, name: str) -> bool:
        """Whether a change to a file of this name can change a way."""

    def could_be_way(self, name: str) -> bool:
        """For counting a library before the time is spent on reading it."""

    def read(self, root: Root, files: Mapping[str, Path], problems: Problems) -> list[Way]:
        """The ways among one folder's files. One with an error is left out."""


def all_readers() -> list[Reader]:
    return [registry.load(reader)() for reader in registry.READERS.values()]
