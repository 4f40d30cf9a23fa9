"""Whether a file that a condition names exists. A long search is bounded, and remembered."""

import glob
import os
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path

from ways_runtime.files import is_inside
from ways_runtime.limits import SEARCHED_ENTRIES

# A search that looks at no more is made on every call, so that a new file counts at once.
_CHEAP_ENTRIES = 200
# How fast the allowance for searching comes back. It is also how long an answer is kept.
_ENTRIES_A_SECOND = 200
_MOST_ALLOWANCE = 3 * SEARCHED_ENTRIES


@lru_cache(64)
def searches_in(project: Path, is_confined: bool) -> "Searches":
    """The project's own ways have an allowance apart, so that they cannot use up the user's."""
    return Searches(project, is_confined)


class Searches:
    def __init__(self, project: Path, is_confined: bool) -> None:
        self.cut_short: set[str] = set()
        """The patterns whose last search ran into a limit."""
        self._project = project
        self._is_confined = is_confined
        self._answers: dict[str, tuple[bool, float]] = {}
        self._allowance = float(_MOST_ALLOWANCE)
        self._allowance_at = time.monotonic()

    def finds(self, pattern: str) -> bool:
        if self._is_confined and (os.path.isabs(pattern) or ".." in pattern.split("/")):
            return False
        if self._counts(os.path.join(self._project, pattern)):
            return True
        if not glob.has_magic(pattern):
            return False
        now = time.monotonic()
        found, good_until = self._answers.get(pattern, (False, 0))
        if now < good_until:
            return found
        regained = (now - self._allowance_at) * _ENTRIES_A_SECOND
        self._allowance, self._allowance_at = min(self._allowance + regained, _MOST_ALLOWANCE), now
        if self._allowance <= 0 and self._is_confined:
            self.cut_short.add(pattern)
            return found
        found, looked_at = self._search(pattern)
        self._allowance -= looked_at
        if looked_at > _CHEAP_ENTRIES:
            self._answers[pattern] = (found, now + looked_at / _ENTRIES_A_SECOND)
        else:
            self._answers[pattern] = (found, 0)
        return found

    def _search(self, pattern: str) -> tuple[bool, int]:
        self.cut_short.discard(pattern)
        looked_at = 0
        for looked_at, match in enumerate(_steps(self._project, pattern), 1):
            if match and self._counts(match):
                return True, looked_at
            if looked_at >= SEARCHED_ENTRIES:
                self.cut_short.add(pattern)
                break
        return False, looked_at

    def _counts(self, path: str) -> bool:
        if "\0" in path or not os.access(path, os.F_OK, follow_symlinks=False):
            return False
        return not self._is_confined or is_inside(Path(path), self._project)


def _steps(project: Path, pattern: str) -> Iterator[str | None]:
    """One item for each entry looked at: its path if it may match. Shallow ones come first."""
    parts = [part for part in pattern.split("/") if part]
    todo = deque([("/" if os.path.isabs(pattern) else str(project), 0)])
    while todo:
        path, done = todo.popleft()
        if done == len(parts):
            yield path + "/" * pattern.endswith("/")
        elif not glob.has_magic(parts[done]):
            yield None
            todo.append((os.path.join(path, parts[done]), done + 1))
        else:
            yield None
            if parts[done] == "**":
                todo.appendleft((path, done + 1))
            with suppress(OSError), os.scandir(path) as entries:
                for entry in entries:
                    yield None
                    if parts[done] != "**" and fnmatchcase(entry.name, parts[done]):
                        todo.append((entry.path, done + 1))
                    elif parts[done] == "**" and entry.is_dir(follow_symlinks=False):
                        todo.append((entry.path, done))
