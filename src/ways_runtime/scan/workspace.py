"""Finding the bundle, settings and roots that apply in a project, and noticing when they change."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from ways_runtime.bundle.bundle import WAYS_INDEX, Bundle
from ways_runtime.bundle.cache import VectorCache
from ways_runtime.bundle.fitted import RULE
from ways_runtime.bundle.manifest import MANIFEST, BundleError
from ways_runtime.files import Document, Stamp, stamp
from ways_runtime.library.library import Library
from ways_runtime.library.reader import reader_named
from ways_runtime.library.tree import TreeReader
from ways_runtime.library.way import Root, ancestors
from ways_runtime.places import Places
from ways_runtime.problems import Problem, Problems, suggest
from ways_runtime.project import Project
from ways_runtime.scan.layers import layered_settings, settings_files
from ways_runtime.scan.roots import foreign_roots, named_root, own_roots
from ways_runtime.scan.scanner import Scanner
from ways_runtime.scan.vectors import NO_LANE_FOR_LANGUAGE
from ways_runtime.settings import Settings

# The name of the root that stands in for the bundle's.
LIBRARY = "library"

# Projects share one copy of each of these, for as long as any workspace holds it.
_open_bundles: WeakValueDictionary[tuple[Path, Stamp], Bundle] = WeakValueDictionary()
_tree_readers: WeakValueDictionary[Root, TreeReader] = WeakValueDictionary()
_caches: WeakValueDictionary[Path, VectorCache] = WeakValueDictionary()


@dataclass(frozen=True)
class Workspace:
    places: Places
    project: Project
    bundle: Bundle | None
    bundle_error: str | None
    scanner: Scanner
    setting_problems: Problems
    stamps: Mapping[str, Stamp]
    """Of the settings and the bundle. Each tree has its own."""
    tree_readers: Sequence[TreeReader]

    @property
    def settings(self) -> Settings:
        return self.scanner.settings

    @property
    def library(self) -> Library:
        return self.scanner.library

    @cached_property
    def errors(self) -> list[Problem]:
        return self.problems.errors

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
        faults = [fault.message for fault in self.scanner.readiness().faults]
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

    @property
    def unread(self) -> int:
        return sum(tree.unread for tree in self.library.trees)

    def watching_the_encoders(self) -> "Workspace":
        """So that mending one counts as a change."""
        assert self.bundle
        folder, lanes = self.bundle.folder, self.bundle.lanes
        names = (name for name in self.bundle.manifest.files if name.partition("/")[0] in lanes)
        return replace(self, stamps={**self.stamps, **_stamps(folder / name for name in names)})

    def is_current(self, largest_tree: float = math.inf) -> bool:
        """A tree of more files and folders than that is not looked at."""
        if any(stamp(path) != seen for path, seen in self.stamps.items()):
            return False
        return all(t.is_current() for t in self.library.trees if len(t.stamps) <= largest_tree)


def bundle_links(places: Places, project: Project) -> list[Path]:
    """Where a bundle may have been installed for this project, strongest first."""
    tops = dict.fromkeys((project.main, project.top))
    folders = (top / layer for layer in reversed(project.layers) for top in tops)
    return [*map(places.installed_bundle, folders), places.installed_bundle()]


def installed_bundle(places: Places, project: Project) -> Path:
    links = bundle_links(places, project)
    return next(filter(os.path.lexists, links), links[-1])


def open_workspace(
    places: Places,
    project: Project,
    bundle_folder: Path | None = None,
    only_root: Path | None = None,
    overrides: Mapping[str, Any] | None = None,
    in_place_of_core: Path | None = None,
    *,
    reading_seconds: float = math.inf,
    patient: bool = True,
) -> Workspace:
    """Never fails: whatever is broken is left out, and described in the result.

    Each root is read for at most `reading_seconds`. If `patient`, scans wait for the embedding.
    """
    watched = settings_files(places, project)
    if bundle_folder is None:
        watched += bundle_links(places, project)[:-1]
        bundle_folder = installed_bundle(places, project)
    # Stamps are taken before reading, so that a change made meanwhile is seen next time.
    stamps = _stamps([*watched, bundle_folder / MANIFEST])
    if_damaged = _stamps([bundle_folder / WAYS_INDEX, bundle_folder / RULE])

    bundle, bundle_error, core = None, None, []
    try:
        bundle = _bundle(bundle_folder)
        core = [] if only_root else [bundle.tree]
    except BundleError as error:
        bundle_error = str(error)
        stamps |= if_damaged

    problems = Problems()
    settings = layered_settings(places, project, bundle, problems)
    if overrides:
        settings = settings.strictly_overlaid(Document(Path("<settings>"), overrides), problems)
    if only_root:
        ours, theirs = [named_root("--ways", only_root)], []
    else:
        for name in settings.read:
            stamps |= _stamps(reader_named(name).settings_files(places, project.folder))
        ours = own_roots(places, project, settings)
        theirs = foreign_roots(places, project, settings.read)
        if in_place_of_core:
            ours.append(Root(LIBRARY, in_place_of_core))
    if in_place_of_core or not settings.core_ways:
        core = []
    readers = [_tree_readers.setdefault(root, TreeReader(root)) for root in (*ours, *theirs)]
    trees = [reader.read(reading_seconds) for reader in readers]
    trees[len(ours) : len(ours)] = core
    library = Library.of(trees, settings.refire_presets)
    scanner = Scanner(library, settings, bundle, _cache(places.vector_cache), patient=patient)
    return Workspace(places, project, bundle, bundle_error, scanner, problems, stamps, readers)


def _stamps(paths: Iterable[Path]) -> dict[str, Stamp]:
    return {str(path): stamp(path) for path in paths}


def _cache(path: Path) -> VectorCache:
    return _caches.setdefault(path, VectorCache(path))


def _bundle(folder: Path) -> Bundle:
    key = (Path(os.path.realpath(folder)), stamp(folder / MANIFEST))
    return _open_bundles.get(key) or _open_bundles.setdefault(key, Bundle(key[0]))
