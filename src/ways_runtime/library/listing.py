"""A project's Markdown files as git sees them, and the folders that hold guidance of their own."""

import math
import os
import re
import shutil
import subprocess
import threading
import time
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ways_runtime.files import Stamp, stamp
from ways_runtime.limits import LISTING_SECONDS, NESTED_FOLDERS
from ways_runtime.problems import InvalidError, Location, Problems

MARKDOWN = (".md", ".mdx", ".markdown")
_SUFFIXES = (*MARKDOWN, ".mdc")
_LASTS_SECONDS = 15


def in_folder(names: str) -> str:
    """A regex for a path that passes through a folder of one of these names."""
    return rf"(?:^|/)(?:{names})/"


VENDORED = re.compile(in_folder("vendor|vendored|third[-_]?party|node_modules|site-packages"))
SAMPLES = re.compile(in_folder("examples?|samples?|_*fixtures?_*|test[-_]?data|_*snapshots_*"))
_IN_A_TOOLS_FOLDER = re.compile(r"(.+?)/\.\w+/(?:skills?|rules|instructions)/")


@dataclass(frozen=True)
class Listing:
    files: tuple[str, ...] = ()
    """Relative to the project's top."""
    problems: Problems = field(default_factory=Problems)

    @cached_property
    def nested_folders(self) -> list[str]:
        """Those below the top that have skills or rules, highest first."""
        found = {match[1] for file in self.files if (match := _IN_A_TOOLS_FOLDER.match(file))}
        ours = [
            folder
            for folder in found
            if not (
                folder[0] == "." or VENDORED.search(f"{folder}/") or SAMPLES.search(f"{folder}/")
            )
        ]
        return sorted(ours, key=lambda folder: (folder.count("/"), folder))[:NESTED_FOLDERS]


class Lister:
    """Safe to share between threads."""

    def __init__(self, top: Path) -> None:
        self.latest = Listing()
        """The same object for as long as nothing has come or gone."""
        self._top = top
        self._listed_at = -math.inf
        self._folders: dict[Path, Stamp] = {}
        self._lock = threading.Lock()

    def refresh(self, *, surely: bool = False) -> Listing:
        """Ask git again if a folder with Markdown has changed, and otherwise now and then."""
        with self._lock:
            is_recent = not surely and time.monotonic() - self._listed_at < _LASTS_SECONDS
            if is_recent and all(stamp(path) == seen for path, seen in self._folders.items()):
                return self.latest
            top, files, problems = self._top, list[str](), Problems()
            # Stamps are taken before listing, so that a change made meanwhile is seen next time.
            before = {path: stamp(path) for path in (top, top / ".gitignore", *self._folders)}
            with problems.catching(Location(top)):
                files = _list_markdown(top)
            folders = {top / folder for file in files for folder in Path(file).parents}
            self._folders = {path: stamp(path) for path in folders - before.keys()} | before
            self._listed_at = time.monotonic()
            if Listing(tuple(files), problems) != self.latest:
                self.latest = Listing(tuple(files), problems)
            return self.latest


def _list_markdown(top: Path) -> list[str]:
    """What git does not ignore. Outside git, only the top's own files and its `docs`."""
    if top == Path.home():
        return []
    git = shutil.which("git", path=os.pathsep.join(filter(os.path.isabs, os.get_exec_path())))
    if not git or not any(os.path.isfile(top / name) for name in (".git", ".git/HEAD")):
        paths = (*top.glob("*"), *top.glob("docs/**/*"))
        return sorted(str(p.relative_to(top)) for p in paths if p.name.lower().endswith(_SUFFIXES))
    # A repository's own configuration could name a program as its file monitor.
    command = [git, "-c", "core.fsmonitor=false", "-c", f"safe.directory={top}", "ls-files", "-z"]
    command += ["--cached", "--others", "--exclude-standard", "--"]
    command += [f":(icase)*{suffix}" for suffix in _SUFFIXES]
    variables = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    try:
        done = subprocess.run(
            command, cwd=top, env=variables, capture_output=True, timeout=LISTING_SECONDS
        )
    except subprocess.TimeoutExpired:
        cause = f"git took over {LISTING_SECONDS:g} s to list the documents"
        raise InvalidError(cause, "put large untracked folders in .gitignore") from None
    if done.returncode:
        cause = os.fsdecode(done.stderr).strip().partition("\n")[0]
        raise InvalidError(f"git cannot list the documents ({cause})", "mend the repository")
    return sorted(set(filter(None, os.fsdecode(done.stdout).split("\0"))))
