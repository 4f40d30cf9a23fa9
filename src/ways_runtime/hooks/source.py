"""Noticing that the package was upgraded under a running process."""

from pathlib import Path

from ways_runtime.files import stamp


class Source:
    """The package's code files, as they are now."""

    def __init__(self) -> None:
        self._stamps = {str(path): stamp(path) for path in Path(__file__).parents[1].rglob("*.py")}

    def has_changed(self) -> bool:
        return any(stamp(path) != seen for path, seen in self._stamps.items())
