"""A library as it was at a git revision, with its project's settings and documents."""

import os
import shutil
import subprocess
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from ways_runtime import registry
from ways_runtime.cli.library_run import LibraryRun
from ways_runtime.install.sources import untar
from ways_runtime.library.documents.reader import DocumentReader, Documents
from ways_runtime.library.listing import MARKDOWN
from ways_runtime.library.tree import Tree, read_tree
from ways_runtime.problems import Problems, WaysError
from ways_runtime.project import PROJECT_SETTINGS
from ways_runtime.setting_files import layered_settings
from ways_runtime.settings import Settings
from ways_runtime.workspace import document_globs

_LINK_MODE = "120000"


class Revision:
    def __init__(self, revision: str, run: LibraryRun, scratch: Path) -> None:
        folder = run.root.folder
        found = _git(folder, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
        if found.returncode:
            cause = os.fsdecode(found.stderr).strip().partition("\n")[0]
            raise WaysError(f"git cannot find `{revision}` from {folder} ({cause}); name a commit")
        self._commit = found.stdout.decode().strip()
        self._run = run
        self._scratch = scratch
        self._project = run.workspace.project

    def ways(self) -> Tree:
        """Empty if the library did not exist then."""
        root, copy, archive = self._run.root, self._scratch / "ways", self._scratch / "ways.tar"
        entries = _lines(root.folder, "ls-tree", "-rz", self._commit, ".")
        if entries:
            archived = _git(root.folder, "archive", "--output", str(archive), self._commit, ".")
            if archived.returncode:
                cause = os.fsdecode(archived.stderr).strip()
                raise WaysError(f"git cannot read {root.folder} at {self._commit}: {cause}")
            untar(archive, copy)
        # What a link leads to may lie outside git, so both versions see it as it is today.
        for link in (entry.partition("\t")[2] for entry in entries if entry.startswith(_LINK_MODE)):
            (copy / link).parent.mkdir(parents=True, exist_ok=True)
            (copy / link).symlink_to((root.folder / link).absolute())
        return read_tree(replace(root, folder=copy, confined_to=root.confined_to and Path("/")))

    def settings(self) -> Settings:
        """Your own settings are today's on both sides."""
        run = self._run
        names = [os.path.join(layer, PROJECT_SETTINGS) for layer in self._project.layers]
        checkout = self._as_it_was(names, (PROJECT_SETTINGS,))
        if checkout is None:
            return run.settings
        then = layered_settings(
            run.workspace.places, self._project, run.bundle, Problems(), in_checkout=checkout
        )
        return replace(then, fire_rule=run.settings.fire_rule)

    def documents(self, settings: Settings) -> Documents | None:
        """None if they are as today."""
        if registry.DOCUMENTS not in settings.read:
            return Documents()
        today = self._run.workspace.library.documents
        checkout = self._as_it_was(list(today.files), MARKDOWN)
        if checkout is None and settings == self._run.settings:
            return None
        checkout = checkout or self._project.top
        listed = {*self._run.workspace.listing.files, *self._changed(MARKDOWN)}
        present = sorted(name for name in listed if (checkout / name).exists())
        return DocumentReader(checkout, document_globs(settings)).read(present)

    def _as_it_was(self, names: list[str], endings: tuple[str, ...]) -> Path | None:
        """A folder with today's files of those names, and the changes undone. None if none is."""
        changed, checkout = self._changed(endings), self._scratch / "project"
        if not changed:
            return None
        for name in {*names, *changed}:
            (checkout / name).parent.mkdir(parents=True, exist_ok=True)
            if name in changed:
                then = _git(self._project.top, "cat-file", "blob", f"{self._commit}:./{name}")
                if not then.returncode:
                    (checkout / name).write_bytes(then.stdout)
            elif (today := self._project.checkout_with(name) / name).is_file():
                shutil.copyfile(today, checkout / name)
        return checkout

    def _changed(self, endings: tuple[str, ...]) -> set[str]:
        return {name for name in self._all_changed if name.lower().endswith(endings)}

    @cached_property
    def _all_changed(self) -> list[str]:
        """The project's files that differ from the revision's, or that git does not track yet."""
        if not self._run.root.confined_to or self._run.is_repository:
            return []
        top = self._project.top
        names = _lines(top, "diff", "-z", "--name-only", "--no-renames", "--relative", self._commit)
        return names + _lines(top, "ls-files", "-z", "--others", "--exclude-standard")


def _git(folder: Path, *arguments: str) -> subprocess.CompletedProcess[bytes]:
    # A repository's own configuration could name a program as its file monitor.
    command = ["git", "-c", "core.fsmonitor=false", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True)


def _lines(folder: Path, *arguments: str) -> list[str]:
    return list(filter(None, os.fsdecode(_git(folder, *arguments).stdout).split("\0")))
