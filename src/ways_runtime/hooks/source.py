"""Noticing that the package was upgraded under a running process."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from ways_runtime.files import Stamp, stamp


class Source:
    """The package's code files, as they are now."""

    def __init__(self) -> None:
        files = list(Path(__file__).parents[1].rglob("*.py"))
        self._files = _stamps(files)
        self._folders = _stamps({path.parent for path in files})

    def has_changed(self) -> bool:
        return _differ(self._files)

    def was_replaced(self) -> bool:
        """Ten times quicker. Installers and git make new files, and that changes the folder."""
        if not _differ(self._folders):
            return False
        self._folders = _stamps(self._folders)  # A new `__pycache__` changes it too.
        return self.has_changed()


def _stamps(paths: Iterable[Path | str]) -> dict[str, Stamp]:
    return {str(path): stamp(path) for path in paths}


def _differ(stamps: Mapping[str, Stamp]) -> bool:
    return any(stamp(path) != seen for path, seen in stamps.items())
