"""The folders that a project's guidance is read from."""

import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ways_runtime import registry
from ways_runtime.files import is_inside
from ways_runtime.hosts.host import host_named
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


def foreign_roots(
    places: Places, project: Project, formats: Collection[str], nested: Sequence[str] = ()
) -> list[Root]:
    """Other tools' folders: the project's, those of its `nested` folders, and the user's."""
    in_project: dict[tuple[Path, str], Root] = {}
    users: dict[tuple[Path, str], Root] = {}
    for name in (name for name in registry.READERS if name in formats):
        for layer in dict.fromkeys([*reversed(project.layers), *nested]):
            for root in _roots_of(name, places, project.top / layer):
                key = (root.folder, root.only_file)
                if not root.confined_to:
                    if layer in project.layers:
                        users.setdefault(key, root)
                elif layer in project.layers or os.path.lexists(root.folder / root.only_file):
                    in_project.setdefault(key, replace(root, confined_to=project.top, layer=layer))
    # In the home folder, a project's would be the user's over again.
    plugins_last = sorted(users.values(), key=lambda root: root.name == "plugin")
    return [*(root for key, root in in_project.items() if key not in users), *plugins_last]


def _roots_of(name: str, places: Places, folder: Path) -> Iterator[Root]:
    if name != registry.SKILLS:
        yield from reader_named(name).roots(places, folder)
        return
    for host in map(host_named, registry.HOSTS):
        yield from host.skill_roots(places, folder)


def skill_settings(places: Places, project: Project) -> list[Path]:
    """The files in which the hosts' users add skills, and switch them off."""
    hosts = map(host_named, registry.HOSTS)
    return [path for host in hosts for path in host.skill_settings(places, project.folder)]


def named_root(name: str, folder: Path) -> Root:
    """One that a person has named. A project's is kept inside that project, as in the hook."""
    absolute = Path(os.path.abspath(folder))
    for inner in (absolute, *absolute.parents):
        if inner.name.startswith(".") and not is_inside(Path.home(), inner.parent):
            top = project_at(inner.parent, Places.of(os.environ)).top
            if (top / ".git").exists() or (top / PROJECT_WAYS).is_dir():
                return Root(name, folder, top)
    return Root(name, folder)
