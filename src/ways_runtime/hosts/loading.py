"""What a coding agent loads with no help: its instruction files, and the skills that it lists."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ways_runtime.library.documents.reader import Documents
from ways_runtime.library.documents.sections import Section
from ways_runtime.library.way import Root
from ways_runtime.registry import SKILLS

Touch = Literal["read", "edit", "command", "shell edit"]
_DEEPEST_IMPORT = 5


@dataclass(frozen=True)
class Instructions:
    """Those of the folder that it starts in, and of the folders above, are loaded at once."""

    names: Sequence[str] = ()
    takes_only_the_first: bool = False
    """Of the names that one folder has."""
    importing: Collection[str] = ()
    """The names of the files in which it follows `@path`."""
    most_bytes: float = math.inf
    nested_on: tuple[Touch, ...] = ()
    """What the agent must do to a file for the instructions of that file's folders to load."""
    fallback: "Instructions | None" = None
    """What holds instead in a project that has none of these."""

    def in_force(self, top: Path, folders: Sequence[str]) -> "Instructions":
        if self.fallback and not self.files_in(top, folders):
            return self.fallback
        return self

    def files_in(self, top: Path, folders: Sequence[str]) -> list[str]:
        files: list[str] = []
        for folder in folders:
            present = [Path(folder, n) for n in self.names if (top / folder / n).is_file()]
            files += map(Path.as_posix, present[: 1 if self.takes_only_the_first else None])
        return files

    def sections(self, documents: Documents, files: Sequence[str]) -> Iterator[Section]:
        """All that the model gets of these files, with what they import."""
        bytes_left = self.most_bytes
        for file in (file for file in files if file in documents.files):
            content = documents.files[file].text.encode()
            last = math.inf
            if len(content) > bytes_left:
                last = content.count(b"\n", 0, max(int(bytes_left), 0))
            bytes_left -= len(content)
            yield from documents.sections_in(file, last=last)
            imported = [file] if file.endswith(tuple(self.importing)) else []
            for _ in range(_DEEPEST_IMPORT):
                names = {name for source in imported for name in documents.files[source].imports}
                imported = sorted(names & documents.files.keys())
                yield from (section for name in imported for section in documents.sections_in(name))


def skills_in(name: str, folder: Path, home: str, project: Path | None = None) -> Root:
    """`name` says whose they are: the project's, the user's or a plugin's."""
    return Root(name, folder, project, SKILLS, f"{SKILLS}/", home)


def project_skills(project: Path, *homes: str) -> list[Root]:
    return [skills_in("project", project / home / "skills", home, project) for home in homes]


def user_skills(home: str, folder: Path | None = None) -> Root:
    return skills_in("user", (folder or Path.home() / home) / "skills", home)
