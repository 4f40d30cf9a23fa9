"""Finding the bundle, settings and roots that apply in a project, and noticing when they change."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from ways_runtime.bundle.bundle import Bundle
from ways_runtime.bundle.cache import VectorCache
from ways_runtime.bundle.manifest import MANIFEST, BundleError
from ways_runtime.files import Document, Stamp, is_inside, read_yaml, stamp
from ways_runtime.library.library import Library
from ways_runtime.library.tree import Tree, read_tree
from ways_runtime.library.way import Root, ancestors
from ways_runtime.limits import FILE_BYTES
from ways_runtime.places import PROJECT_SETTINGS, PROJECT_WAYS, Places
from ways_runtime.problems import Location, Problems, suggest
from ways_runtime.scan.scanner import Scanner
from ways_runtime.scan.vectors import NO_LANE_FOR_LANGUAGE
from ways_runtime.settings import Settings

# The name of the root that stands in for the bundle's.
LIBRARY = "library"

# Projects share one loaded bundle, since its encoders are most of a process's memory.
_open_bundles: WeakValueDictionary[tuple[Path, Stamp], Bundle] = WeakValueDictionary()


@dataclass(frozen=True)
class Workspace:
    places: Places
    project: Path
    bundle: Bundle | None
    bundle_error: str | None
    scanner: Scanner
    setting_problems: Problems
    stamps: Mapping[str, Stamp]

    @property
    def settings(self) -> Settings:
        return self.scanner.settings

    @property
    def library(self) -> Library:
        return self.scanner.library

    @property
    def problems(self) -> Problems:
        return Problems([*self.setting_problems, *self.library.problems])

    def idle_switches(self) -> Iterator[str]:
        """The switches that name no way, which are most likely typos."""
        ids = {way.id.casefold() for way in self.library.ways}
        parents = {parent for way in ids for parent in ancestors(way)}
        domains = {way.partition("/")[0] for way in ids}
        switches = {"*", *ids, *(f"{parent}/*" for parent in parents)}
        for key, known in (("ways", switches), ("disabled_domains", domains)):
            for name in self.settings.get(key):
                if name not in known:
                    remedy = suggest(name, known, "correct or remove it")
                    yield f"{self.settings.sources[key]}: `{key}`: `{name}` names no way; {remedy}"

    def bundle_faults(self) -> list[str]:
        """Why matching by meaning does less than the settings ask. Loads the encoders."""
        if self.bundle_error:
            return [self.bundle_error]
        assert self.scanner.vectors
        faults = [fault.message for fault in self.scanner.warm_up(seconds=0).faults]
        if self.scanner.vectors.lacks_language:
            faults.append(NO_LANE_FOR_LANGUAGE)
        return faults

    def stand_in_rule(self) -> str | None:
        """What to tell a user who asked for a rule that the bundle cannot serve."""
        asked_for, in_force = self.settings.fire_rule, self.scanner.rule_name
        if asked_for == in_force:
            return None
        return (
            f"`fire_rule` is `{asked_for}`, but the bundle has no {asked_for} rule, so the "
            f"{in_force} rule decides; build it with labelled turns, and see its report"
        )

    def is_current(self) -> bool:
        return all(stamp(path) == seen for path, seen in self.stamps.items())


def installed_bundle(places: Places, project: Path) -> Path:
    own = places.installed_bundle(project)
    if os.path.lexists(own):
        return own
    return places.installed_bundle()


def open_workspace(
    places: Places,
    project: Path,
    bundle_folder: Path | None = None,
    only_root: Path | None = None,
    overrides: Mapping[str, Any] | None = None,
    in_place_of_core: Path | None = None,
) -> Workspace:
    """Never fails: whatever is broken is left out, and described in the result."""
    watched = [places.config_file, project / PROJECT_SETTINGS]
    if bundle_folder is None:
        watched.append(places.installed_bundle(project))
        bundle_folder = installed_bundle(places, project)
    # Stamps are taken before reading, so that a change made meanwhile is seen next time.
    stamps = {str(path): stamp(path) for path in (*watched, bundle_folder / MANIFEST)}

    bundle, bundle_error, core = None, None, []
    try:
        bundle = _bundle(bundle_folder)
        core = [] if only_root else [bundle.tree]
    except BundleError as error:
        bundle_error = str(error)

    problems = Problems()
    settings = layered_settings(places, project, bundle, problems)
    if overrides:
        settings = settings.strictly_overlaid(Document(Path("<settings>"), overrides), problems)
    if in_place_of_core and not only_root:
        core = [read_tree(Root(LIBRARY, in_place_of_core))]
    elif not settings.core_ways:
        core = []
    trees: list[Tree] = [*map(read_tree, _roots(places, project, settings, only_root)), *core]
    for tree in trees:
        stamps |= tree.stamps
    library = Library.of(trees, settings.refire_presets)
    scanner = Scanner(library, settings, bundle, VectorCache(places.vector_cache))
    return Workspace(places, project, bundle, bundle_error, scanner, problems, stamps)


def _bundle(folder: Path) -> Bundle:
    key = (Path(os.path.realpath(folder)), stamp(folder / MANIFEST))
    return _open_bundles.get(key) or _open_bundles.setdefault(key, Bundle(key[0]))


def _roots(places: Places, project: Path, settings: Settings, only: Path | None) -> list[Root]:
    if only:
        return [Root("--ways", only)]
    own = Root("project", project / PROJECT_WAYS, confined_to=project)
    return [own, user_root(places, settings)]


def user_root(places: Places, settings: Settings) -> Root:
    return Root("user", places.config / os.path.expanduser(settings.user_ways or "ways"))


def layered_settings(
    places: Places, project: Path, bundle: Bundle | None, problems: Problems
) -> Settings:
    settings = Settings()
    if bundle:
        defaults = Document(bundle.folder / MANIFEST, bundle.manifest.runtime)
        settings = settings.overlaid(defaults, problems)
    if os.path.exists(places.config_file):
        user = read_yaml(places.config_file, problems, FILE_BYTES)
        settings = settings.overlaid(user, problems, by_user=True)
        # The line that could not be read may be the one that keeps prompts on this machine.
        if any(error.at.file == places.config_file for error in problems.errors):
            sources = {**settings.sources, "gate.mode": f"an error in {places.config_file}"}
            settings = replace(settings, gate_mode="off", sources=sources)
    shared = project / PROJECT_SETTINGS
    if os.path.exists(shared):
        if is_inside(shared, project):
            settings = settings.overlaid(read_yaml(shared, problems, FILE_BYTES), problems)
        else:
            cause = "refused, since it links outside the project"
            problems.error(Location(shared), cause, "copy it in")
    return settings
