"""The roots that apply in a project."""

import os
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from ways_runtime import registry
from ways_runtime.files import is_inside
from ways_runtime.library.reader import reader_named
from ways_runtime.library.way import Root
from ways_runtime.places import Places
from ways_runtime.project import PROJECT_WAYS, Project, project_at
from ways_runtime.settings import Settings


def own_roots(places: Places, project: Project, settings: Settings) -> list[Root]:
    """Strongest first: a subfolder's, then the top's, then the user's."""
    roots = []
    for layer in reversed(project.layers):
        checkout = project.checkout_with(os.path.join(layer, PROJECT_WAYS))
        roots.append(Root("project", checkout / layer / PROJECT_WAYS, checkout, layer=layer))
    return [*roots, user_root(places, settings)]


def user_root(places: Places, settings: Settings) -> Root:
    return Root("user", places.config / os.path.expanduser(settings.user_ways or "ways"))


def foreign_roots(places: Places, project: Project, formats: Collection[str]) -> list[Root]:
    """Other tools' folders. In the home folder, a project's would be the user's over again."""
    in_project: list[Root] = []
    users: dict[Path, Root] = {}
    for reader in (reader_named(name) for name in registry.READERS if name in formats):
        for layer in reversed(project.layers):
            for root in reader.roots(places, project.top / layer):
                if root.confined_to:
                    in_project.append(replace(root, confined_to=project.top, layer=layer))
                else:
                    users.setdefault(root.folder, root)
    return [*(root for root in in_project if root.folder not in users), *users.values()]


def named_root(name: str, folder: Path) -> Root:
    """One that a person has named. A project's is kept inside that project, as in the hook."""
    absolute = Path(os.path.abspath(folder))
    for inner in (absolute, *absolute.parents):
        if inner.name.startswith(".") and not is_inside(Path.home(), inner.parent):
            top = project_at(inner.parent, Places.of(os.environ)).top
            if (top / ".git").exists() or (top / PROJECT_WAYS).is_dir():
                return Root(name, folder, top)
    return Root(name, folder)
