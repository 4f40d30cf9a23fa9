"""GitHub Copilot's instructions."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ways_runtime.library.foreign import ForeignFile, without_suffix
from ways_runtime.library.reader import Reader
from ways_runtime.library.way import Root, Way
from ways_runtime.places import Places
from ways_runtime.problems import Problems

_FORMAT = "copilot"
_SUFFIX = ".instructions.md"
_ALWAYS_ON = "copilot-instructions.md"


class CopilotInstructions(Reader):
    def could_be_way(self, name: str) -> bool:
        return name.endswith(_SUFFIX) or name == _ALWAYS_ON

    def read(self, root: Root, files: Mapping[str, Path], problems: Problems) -> list[Way]:
        return list(self._rules(root, files, problems))

    def roots(self, places: Places, project: Path) -> Sequence[Root]:
        github = project / ".github"
        return [
            Root("project", github, project, _FORMAT, "copilot/", only_file=_ALWAYS_ON),
            Root("project", github / "instructions", project, _FORMAT, "copilot/"),
            Root("user", Path.home() / ".copilot/instructions", None, _FORMAT, "copilot/"),
        ]

    def _rules(self, root: Root, files: Mapping[str, Path], problems: Problems) -> Iterator[Way]:
        for name, path in files.items():
            if not self.could_be_way(name):
                continue
            suffix = ".md" if name == _ALWAYS_ON else _SUFFIX
            file = ForeignFile.read(root, path, without_suffix(path, suffix), _FORMAT, problems)
            if file and name == _ALWAYS_ON:
                yield file.always()
            elif file:
                yield file.as_rule(file.globs("applyto"))
