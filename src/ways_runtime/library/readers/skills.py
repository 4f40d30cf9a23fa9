"""Agent skills: a folder with a SKILL.md. Nothing in one is ever run or expanded.

Each host says where its skills lie.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ways_runtime.files import read_text
from ways_runtime.library import frontmatter
from ways_runtime.library.foreign import ForeignFile
from ways_runtime.library.globs import as_in_gitignore, matches_every_file
from ways_runtime.library.reader import Reader
from ways_runtime.library.way import OWN_COMMAND_MARK, Root, Skill, Way
from ways_runtime.limits import FILE_BYTES
from ways_runtime.problems import Location, Problems
from ways_runtime.registry import SKILLS
from ways_runtime.text.chunk import prose

_FILE = "skill.md"
_LONGEST_DESCRIPTION = 1536
_CODEX_POLICY = "agents/openai.yaml"
_ONLY_EXPLICIT = re.compile(r"^[^#\n]*allow_implicit_invocation: *[\"']?(false|no)", re.M | re.I)
_HEADING = re.compile(r"^#{1,6} .*", re.MULTILINE)


class Skills(Reader):
    one_way_a_folder = True

    def could_be_way(self, name: str) -> bool:
        return name == _FILE

    def knows_by_name(self, name: str) -> bool:
        return False

    def also_reads(self, files: Mapping[str, Path]) -> Sequence[Path]:
        return [files[_FILE].parent / _CODEX_POLICY] if _FILE in files else []

    def owns(self, root: Root, folder: Path, files: Mapping[str, Path]) -> bool:
        """A way about skills may have the same name."""
        if folder.name.lower() == "skill":
            return False
        return _FILE in files and not frontmatter.has_way_keys(files[_FILE])

    def read(self, root: Root, files: Mapping[str, Path], problems: Problems) -> list[Way]:
        if _FILE not in files:
            return []
        above = files[_FILE].parent.parents
        outer = next(
            (f for f in above if root.folder in f.parents and (f / "SKILL.md").exists()), None
        )
        if outer:
            cause = f"this lies inside the skill `{outer.name}`, so it is not a skill"
            problems.warn(
                "skill in a skill", Location(files[_FILE]), cause, "if it is one, move it"
            )
            return []
        file = ForeignFile.read(root, files[_FILE], files[_FILE].parent, SKILLS, problems)
        is_ours = files[_FILE].parent.name == "ways" and OWN_COMMAND_MARK in (
            read_text(files[_FILE], Problems(), FILE_BYTES) or ""
        )
        return [_skill(file)] if file and not is_ours else []


def _skill(file: ForeignFile) -> Way:
    description = f"{file.text('description')} {file.text('when_to_use')}".strip()
    description = (description or _first_paragraph(file.way.body))[:_LONGEST_DESCRIPTION]
    globs = file.globs("paths", as_in_gitignore)
    if _only_the_user_starts(file):
        way = file.way
    elif globs and not matches_every_file(globs):
        way = file.by_globs(globs)
    else:
        way = file.by_description(description, file.text("name"))
    return replace(way, skill=Skill(file.text("name") or file.name, description))


def _only_the_user_starts(file: ForeignFile) -> bool:
    if file.flag("disable-model-invocation", if_unreadable=True):
        return True
    policy = read_text(file.way.source.parent / _CODEX_POLICY, Problems(), FILE_BYTES)
    return file.name in file.way.root.left_out or bool(_ONLY_EXPLICIT.search(policy or ""))


def _first_paragraph(body: str) -> str:
    return " ".join(prose(_HEADING.sub("", body)).strip().partition("\n\n")[0].split())
