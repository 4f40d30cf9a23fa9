"""The roots that apply in a project."""

import os
from collections.abc import Collection
from pathlib import Path

from ways_runtime import registry
from ways_runtime.files import is_inside
from ways_runtime.library.reader import reader_named
from ways_runtime.library.way import Root
from ways_runtime.places import PROJECT_WAYS, Places
from ways_runtime.settings import Settings


def own_roots(places: Places, project: Path, settings: Settings) -> list[Root]:
    return [Root("project", project / PROJECT_WAYS, project), user_root(places, settings)]


def user_root(places: Places, settings: Settings) -> Root:
    return Root("user", places.config / os.path.expanduser(settings.user_ways or "ways"))


def foreign_roots(places: Places, project: Path, formats: Collection[str]) -> list[Root]:
    """In the home folder, a project's roots would be the user's over again."""
    roots = [
        root
        for name in registry.READERS
        if name in formats
        for root in reader_named(name).roots(places, project)
    ]
    users = {root.folder for root in roots if not root.confined_to}
    return [root for root in roots if not root.confined_to or root.folder not in users]


def named_root(name: str, folder: Path) -> Root:
    """One that a person has named. A project's is kept inside that project, as in the hook."""
    absolute = Path(os.path.abspath(folder))
    for inner in (absolute, *absolute.parents):
        project = inner.parent
        is_project = (project / ".git").exists() or (project / PROJECT_WAYS).is_dir()
        if inner.name.startswith(".") and is_project and not is_inside(Path.home(), project):
            return Root(name, folder, project)
    return Root(name, folder)
