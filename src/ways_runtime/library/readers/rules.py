"""The rules of Claude Code and Cursor, and GitHub Copilot's instructions."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

from ways_runtime.library import frontmatter
from ways_runtime.library.foreign import ForeignFile, without_suffix
from ways_runtime.library.globs import as_in_gitignore, as_in_vs_code
from ways_runtime.library.reader import Reader
from ways_runtime.library.way import Root, Way
from ways_runtime.places import Places
from ways_runtime.problems import Problems

_CLAUDE = "claude-rules"
_PATHS_KEY = re.compile(rb"^paths[ \t]*:", re.MULTILINE)
_OF_OTHER_FORMATS = ("skill.md", ".mdc", "instructions.md", ".check.md")
_MOST_LOOKED_AT = 200


class ClaudeRules(Reader):
    def could_be_way(self, name: str) -> bool:
        return name.endswith(".md")

    def knows_by_name(self, name: str) -> bool:
        return False

    def owns(self, root: Root, folder: Path, files: Mapping[str, Path]) -> bool:
        """Any Markdown file could be a rule, so only a whole root, named by hand, is taken."""
        if folder != root.folder or root.name in ("user", "project"):
            return False
        has_paths = False
        for path in islice(_markdown_files(folder), _MOST_LOOKED_AT):
            if path.name.lower().endswith(_OF_OTHER_FORMATS) or frontmatter.has_way_keys(path):
                return False
            has_paths = has_paths or bool(_PATHS_KEY.search(frontmatter.opening(path)))
        return has_paths or folder.resolve().name.lower().endswith("rules")

    def read(self, root: Root, files: Mapping[str, Path], problems: Problems) -> list[Way]:
        paths = (path for name, path in files.items() if self.could_be_way(name))
        read = (
            ForeignFile.read(root, p, without_suffix(p, ".md"), _CLAUDE, problems) for p in paths
        )
        return [_rule(file) for file in read if file]

    def roots(self, places: Places, project: Path) -> Sequence[Root]:
        return [
            Root("project", project / ".claude/rules", project, _CLAUDE, "rules/"),
            Root("user", places.claude / "rules", None, _CLAUDE, "rules/"),
        ]


def _rule(file: ForeignFile) -> Way:
    if file.has("paths"):
        return file.as_rule(file.globs("paths", as_in_gitignore))
    if file.has("globs"):
        cause = "a Claude rule's `globs` is ignored, so this one always applies"
        file.problems.warn("unknown key", file.document.at("globs"), cause, "rename it to `paths`")
    return file.always()


def _markdown_files(root: Path) -> Iterator[Path]:
    for folder, subfolders, names in islice(os.walk(root), _MOST_LOOKED_AT):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        for name in sorted(names):
            path = Path(folder, name)
            if name.lower().endswith((".md", ".mdc")) and path.is_file():
                yield path


_CURSOR = "cursor"
_CURSOR_SUFFIX = ".mdc"
_OLDER_FILE = ".cursorrules"


class CursorRules(Reader):
    def could_be_way(self, name: str) -> bool:
        return name.endswith(_CURSOR_SUFFIX) or name == _OLDER_FILE

    def read(self, root: Root, files: Mapping[str, Path], problems: Problems) -> list[Way]:
        return list(self._rules(root, files, problems))

    def roots(self, places: Places, project: Path) -> Sequence[Root]:
        return [
            Root("project", project / ".cursor/rules", project, _CURSOR, "cursor/"),
            Root("project", project, project, _CURSOR, "cursor/", only_file=_OLDER_FILE),
        ]

    def _rules(self, root: Root, files: Mapping[str, Path], problems: Problems) -> Iterator[Way]:
        for name, path in files.items():
            if name == _OLDER_FILE:
                file = ForeignFile.read(root, path, path.with_name(name[1:]), _CURSOR, problems)
            elif name.endswith(_CURSOR_SUFFIX):
                file = ForeignFile.read(
                    root, path, without_suffix(path, _CURSOR_SUFFIX), _CURSOR, problems
                )
            else:
                continue
            if file and (name == _OLDER_FILE or file.flag("alwaysapply")):
                yield file.always()
            elif file:
                yield file.as_rule(file.globs("globs"))


_COPILOT = "copilot"
_COPILOT_SUFFIX = ".instructions.md"
_ALWAYS_ON = "copilot-instructions.md"


class CopilotInstructions(Reader):
    def could_be_way(self, name: str) -> bool:
        return name.endswith(_COPILOT_SUFFIX) or name == _ALWAYS_ON

    def read(self, root: Root, files: Mapping[str, Path], problems: Problems) -> list[Way]:
        return list(self._rules(root, files, problems))

    def roots(self, places: Places, project: Path) -> Sequence[Root]:
        github = project / ".github"
        return [
            Root("project", github, project, _COPILOT, "copilot/", only_file=_ALWAYS_ON),
            Root("project", github / "instructions", project, _COPILOT, "copilot/"),
            Root("user", places.copilot, None, _COPILOT, "copilot/", only_file=_ALWAYS_ON),
            Root("user", places.copilot / "instructions", None, _COPILOT, "copilot/"),
        ]

    def _rules(self, root: Root, files: Mapping[str, Path], problems: Problems) -> Iterator[Way]:
        for name, path in files.items():
            if not self.could_be_way(name):
                continue
            suffix = ".md" if name == _ALWAYS_ON else _COPILOT_SUFFIX
            file = ForeignFile.read(root, path, without_suffix(path, suffix), _COPILOT, problems)
            if file and name == _ALWAYS_ON:
                yield file.always()
            elif file:
                yield file.as_rule(file.globs("applyto", as_in_vs_code))
