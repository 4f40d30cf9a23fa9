"""What the project is, wherever in it an agent works: a subfolder, a worktree or the top."""

import os
import stat
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from ways_runtime.places import Places

PROJECT_SETTINGS = ".claude/ways.yaml"
PROJECT_WAYS = ".claude/ways"
_LONGEST_GIT_FILE = 4096


@dataclass(frozen=True)
class Project:
    top: Path
    """Of the checkout that the agent works in. Outside git, the highest folder with guidance."""
    main: Path
    """The main checkout if `top` is a linked worktree, and otherwise `top` again."""
    subfolders: tuple[str, ...] = ()
    """Those on the way down to the agent that have ways, settings or a bundle of their own."""

    @cached_property
    def layers(self) -> tuple[str, ...]:
        """The folders that guidance and settings come from, relative to the top, top first."""
        return ("", *self.subfolders)

    @cached_property
    def folder(self) -> Path:
        """The lowest of the layers."""
        return self.top / self.layers[-1]

    @cached_property
    def identity(self) -> Path:
        """That folder in the main checkout. History and installations are kept under it."""
        return self.main / self.layers[-1]

    def names(self, down_to: str | None = None) -> set[Path]:
        """Every path by which a person may mean this project, or the part of it above a layer."""
        layers = [name for name in self.layers if down_to is None or len(name) <= len(down_to)]
        return {top / layer for top in (self.top, self.main) for layer in layers}

    def checkout_with(self, name: str) -> Path:
        """A worktree lacks the files that git ignores, so the main checkout's stand in."""
        if not os.path.lexists(self.top / name) and os.path.lexists(self.main / name):
            return self.main
        return self.top

    def settings_above(self) -> list[Path]:
        """The settings files that are not this project's own, yet may forbid storing its text."""
        folders = [Path(folder) for folder in _upwards(str(self.top))][1:]
        if self.main != self.top:
            folders += [self.main / layer for layer in self.layers]
        return [folder / PROJECT_SETTINGS for folder in dict.fromkeys(folders)]

    def relative(self, path: str) -> tuple[str, str]:
        """The top of the checkout that holds a file, with a closing slash, and the rest.

        For a file outside the project and its worktrees, nothing and the whole path.
        """
        path = os.path.normpath(os.path.join(self.folder, path.replace("\0", "")))
        folder, name = os.path.split(path)
        # The agent may have reached the project through a link.
        for spelling in (path, os.path.join(os.path.realpath(folder), name)):
            for top in (self._worktree_of(spelling), self.top, self.main):
                if top and spelling.startswith(prefix := os.path.join(top, "")):
                    return prefix, spelling.removeprefix(prefix)
        return "", path

    def folders_down_to(self, folder: str) -> list[str]:
        """From the top, which is empty, to this one. For a folder outside, only the top."""
        top, inside = self.relative(os.path.join(folder, "_"))
        parts = inside.split("/")[:-1] if top else []
        return ["/".join(parts[:depth]) for depth in range(len(parts) + 1)]

    def _worktree_of(self, path: str) -> str | None:
        folder = os.path.dirname(path)
        while folder not in ("/", str(self.top)):
            if _exists(f"{folder}/.git") and _main_checkout(folder) == str(self.main):
                return folder
            folder = os.path.dirname(folder)
        return None


def current_project(environment: Mapping[str, str]) -> Project:
    """For a command that is run by hand, or by one of a way's scripts."""
    return project_at(environment.get("CLAUDE_PROJECT_DIR") or ".", Places.of(environment), ".")


def project_at(started_in: str | Path, places: Places, working_in: str = "") -> Project:
    """The project of an agent that started in one folder, and may since have moved to another.

    Only a move to another checkout of the same repository changes the project. A repository
    inside another is a project of its own.
    """
    project = _project_around(started_in, places)
    if working_in and working_in != started_in:
        moved = _project_around(working_in, places)
        if moved.main == project.main and moved.top != project.top:
            return moved
    return project


def _project_around(folder: str | Path, places: Places) -> Project:
    start = os.path.realpath(folder)
    found: list[str] = []
    main = None
    for candidate in _upwards(start):
        if _exists(f"{candidate}/.git"):
            found.append(candidate)
            main = _main_checkout(candidate)
            break
        signs = (f"{candidate}/{PROJECT_WAYS}", f"{candidate}/{PROJECT_SETTINGS}")
        if any(map(_exists, signs)) or _exists(places.installed_bundle(candidate)):
            found.append(candidate)
    top, *below = reversed(found or [start])
    return _project(top, main or top, tuple(folder[len(top) + 1 :] for folder in below))


@lru_cache(64)
def _project(top: str, main: str, subfolders: tuple[str, ...]) -> Project:
    """Cached, because making the paths again would take a noticeable part of a hook call."""
    return Project(Path(top), Path(main), subfolders)


def _upwards(start: str) -> Iterator[str]:
    """The folder and those above it, short of the home folder and of other people's."""
    home, folder = os.path.expanduser("~"), start
    with suppress(OSError):
        owner = os.stat(start).st_uid
        while folder not in (home, "/"):
            found = os.stat(folder)
            if found.st_uid != owner or found.st_mode & stat.S_ISVTX:
                return
            yield folder
            folder = os.path.dirname(folder)


def _main_checkout(top: str) -> str:
    """Anyone can write a `.git` file, so a worktree is believed only if its repository lists it."""
    entry = _path_in(f"{top}/.git", "gitdir: ")
    main, is_listed, name = entry.rpartition("/.git/worktrees/")
    if is_listed and "/" not in name and _path_in(f"{entry}/gitdir") == f"{top}/.git":
        return main
    return top


def _path_in(file: str, label: str = "") -> str:
    """The path that one of git's small files names, resolved. Empty if there is no such file."""
    with suppress(OSError, ValueError):
        if os.path.isfile(file):
            with open(file, "rb") as opened:
                named = os.fsdecode(opened.read(_LONGEST_GIT_FILE)).strip().removeprefix(label)
            return os.path.realpath(os.path.join(os.path.dirname(file), named))
    return ""


def _exists(path: str | Path) -> bool:
    with suppress(ValueError):
        return os.access(path, os.F_OK, follow_symlinks=False)
    return False
