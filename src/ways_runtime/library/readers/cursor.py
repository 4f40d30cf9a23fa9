"""Cursor's rules."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ways_runtime.library.foreign import ForeignFile, without_suffix
from ways_runtime.library.reader import Reader
from ways_runtime.library.way import Root, Way
from ways_runtime.places import Places
from ways_runtime.problems import Problems

_FORMAT = "cursor"
_SUFFIX = ".mdc"
_OLDER_FILE = ".cursorrules"


class CursorRules(Reader):
    def could_be_way(self, name: str) -> bool:
        return name.endswith(_SUFFIX) or name == _OLDER_FILE

    def read(self, root: Root, files: Mapping[str, Path], problems: Problems) -> list[Way]:
        return list(self._rules(root, files, problems))

    def roots(self, places: Places, project: Path) -> Sequence[Root]:
        return [
            Root("project", project / ".cursor/rules", project, _FORMAT, "cursor/"),
            Root("project", project, project, _FORMAT, "cursor/", only_file=_OLDER_FILE),
        ]

    def _rules(self, root: Root, files: Mapping[str, Path], problems: Problems) -> Iterator[Way]:
        for name, path in files.items():
            if name == _OLDER_FILE:
                file = ForeignFile.read(root, path, path.with_name(name[1:]), _FORMAT, problems)
            elif name.endswith(_SUFFIX):
                file = ForeignFile.read(
                    root, path, without_suffix(path, _SUFFIX), _FORMAT, problems
                )
            else:
                continue
            if file and (name == _OLDER_FILE or file.flag("alwaysapply")):
                yield file.always()
            elif file:
                yield file.as_rule(file.globs("globs"))
