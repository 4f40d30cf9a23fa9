"""Reading a project's documents: choose them, and cut them. Only an edited one is read again."""

import math
import os
import posixpath
import re
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ways_runtime.files import Stamp, is_inside, read_text, size_in, stamp
from ways_runtime.library.documents import finding
from ways_runtime.library.documents.sections import Section, sections_of
from ways_runtime.library.globs import globs_pattern
from ways_runtime.library.listing import MARKDOWN
from ways_runtime.library.way import Root
from ways_runtime.limits import DOCUMENT_BYTES, DOCUMENT_FILES, FILE_BYTES
from ways_runtime.problems import Location, Problems
from ways_runtime.registry import DOCUMENTS

# Distant documents of more than this together are taken for a manual for the product's users.
_MANUAL_BYTES = 400_000
_IMPORT = re.compile(r"(?<!\S)@([\w./-]{1,300}\w)")
_TOO_MUCH = f"past the limit of {DOCUMENT_FILES:,} documents or {DOCUMENT_BYTES >> 20} MB"


@dataclass(frozen=True)
class DocumentFile:
    file: str
    stamp: Stamp
    root: Root
    text: str = ""
    unusable: str = ""
    """Why it cannot be read, if it cannot."""

    @cached_property
    def sections(self) -> list[Section]:
        return sections_of(self.text, self.file, self.root)

    @cached_property
    def named_files(self) -> list[str]:
        return finding.named_files(self.text)

    @cached_property
    def imports(self) -> list[str]:
        """The files that it asks a coding agent to load with it, by `@path`."""
        folder = posixpath.dirname(self.file)
        return [posixpath.normpath(posixpath.join(folder, n)) for n in _IMPORT.findall(self.text)]


@dataclass(eq=False)
class Documents:
    """A project's documents, as they were when read."""

    files: dict[str, DocumentFile] = field(default_factory=dict)
    """By their paths from the project's top."""
    left_out: dict[str, str] = field(default_factory=dict)
    manual: frozenset[str] = frozenset()
    """The files that seem written for the product's users, and not for its developers."""
    stamps: dict[str, Stamp] = field(default_factory=dict)
    problems: Problems = field(default_factory=Problems)
    unread: int = 0
    """Files that there was no time for."""

    @cached_property
    def originals(self) -> dict[str, Section]:
        """By digest, the one section that stands for all copies of a text."""
        # A link comes after the file that it leads to.
        in_order = sorted(self.files.values(), key=lambda d: (d.root.folder / d.file).is_symlink())
        originals: dict[str, Section] = {}
        for document in in_order:
            for section in document.sections:
                originals.setdefault(section.body_digest, section)
        return originals

    @cached_property
    def sections(self) -> list[Section]:
        return list(self.originals.values())

    @cached_property
    def for_agents(self) -> dict[str, list[str]]:
        """By folder, the files there that are addressed to coding agents."""
        by_folder: dict[str, list[str]] = {}
        for file in filter(finding.is_for_agents, self.files):
            by_folder.setdefault(posixpath.dirname(file), []).append(file)
        return by_folder

    def sections_in(self, file: str, first: int = 1, last: float = math.inf) -> list[Section]:
        """The originals of those that lie wholly within these lines."""
        sections = self.files[file].sections if file in self.files else []
        return [
            self.originals[section.body_digest]
            for section in sections
            if first <= section.lines[0] and section.lines[1] <= last
        ]

    def is_current(self) -> bool:
        return all(stamp(path) == seen for path, seen in self.stamps.items())


class DocumentReader:
    """Safe to share between threads."""

    def __init__(self, top: Path, globs: Sequence[str]) -> None:
        self._root = Root("project", top, top, DOCUMENTS)
        self._globs = globs
        self._files: dict[str, DocumentFile] = {}
        self._listed: Sequence[str] = ()
        self._latest: Documents | None = None
        self._lock = threading.Lock()

    def read(self, listed: Sequence[str], seconds: float = math.inf) -> Documents:
        """Of the project's files. Past `seconds`, those not yet read are left for the next time."""
        with self._lock:
            latest = self._latest
            if not latest or listed != self._listed or latest.unread or not latest.is_current():
                self._listed = listed
                latest = self._latest = self._read(time.monotonic() + seconds)
            return latest

    def _read(self, deadline: float) -> Documents:
        earlier, self._files = self._files, {}

        def opened(file: str) -> DocumentFile:
            if file not in self._files:
                now, known = stamp(self._root.folder / file), earlier.get(file)
                self._files[file] = known if known and known.stamp == now else self._open(file, now)
            return self._files[file]

        def named_in(file: str) -> list[str]:
            return opened(file).named_files if sizes.fit(file) else []

        sizes = _Allowance(self._root.folder)
        problems, globs = Problems(), []
        for glob in self._globs:
            with problems.catching(Location(self._root.folder), "the `docs` setting"):
                globs_pattern([glob])
                globs.append(glob)
        selection = finding.select(self._listed, globs, named_in)
        documents = Documents(left_out=selection.left_out, problems=problems)
        for file in selection.files:
            if not sizes.fit(file):
                documents.left_out[file] = _TOO_MUCH
                continue
            document = opened(file)
            documents.stamps[str(self._root.folder / file)] = document.stamp
            if document.unusable:
                documents.left_out[file] = document.unusable
            elif time.monotonic() > deadline and "sections" not in vars(document):
                documents.unread += 1
            elif document.sections or document.imports:
                documents.files[file] = document
        if sum(size_in(stamp(self._root.folder / f)) for f in selection.distant) > _MANUAL_BYTES:
            documents.manual = frozenset(selection.distant)
        return documents

    def _open(self, file: str, now: Stamp) -> DocumentFile:
        path, problems = self._root.folder / file, Problems()
        if not file.isprintable():
            unusable = "its name cannot be printed"
        elif not is_inside(path, self._root.folder):
            unusable = "it links outside the project"
        elif not os.path.realpath(path).lower().endswith(MARKDOWN):
            unusable = "it links to a file that is not Markdown"
        elif (text := read_text(path, problems, FILE_BYTES)) is None:
            unusable = f"{problems[0].cause}; {problems[0].remedy}"
        else:
            return DocumentFile(file, now, self._root, text)
        return DocumentFile(file, now, self._root, unusable=unusable)


class _Allowance:
    """Admits files until a project's limits are reached."""

    def __init__(self, top: Path) -> None:
        self._top = top
        self._admitted: set[str] = set()
        self._bytes = 0

    def fit(self, file: str) -> bool:
        if file not in self._admitted and len(self._admitted) < DOCUMENT_FILES:
            size = size_in(stamp(self._top / file))
            size *= size <= FILE_BYTES  # A larger file is not read, and so costs nothing.
            if self._bytes + size <= DOCUMENT_BYTES:
                self._admitted.add(file)
                self._bytes += size
        return file in self._admitted
