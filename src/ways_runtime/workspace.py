"""A project's workspace: the bundle, settings and roots that apply there, and their scanner."""

import math
import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from ways_runtime import registry, repository
from ways_runtime.bundle.bundle import WAYS_INDEX, Bundle
from ways_runtime.bundle.manifest import MANIFEST
from ways_runtime.bundle.numbers import RULE
from ways_runtime.embedding.cache import VectorCache
from ways_runtime.embedding.encoder import MULTILINGUAL, TUNED
from ways_runtime.files import Document, Stamp, is_inside, read_text, stamp
from ways_runtime.library.library import Library
from ways_runtime.library.reader import reader_named
from ways_runtime.library.tree import TreeReader
from ways_runtime.library.way import Root, ancestors
from ways_runtime.matching.scanner import Scanner
from ways_runtime.places import Places
from ways_runtime.problems import BundleError, Problem, Problems, WaysError, suggest
from ways_runtime.project import PROJECT_WAYS, Project, current_project, project_at
from ways_runtime.setting_files import layered_settings, settings_files
from ways_runtime.settings import Settings
from ways_runtime.sharing import shared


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


# The name of the root that stands in for the bundle's.
LIBRARY = "library"

_NO_LANE_FOR_LANGUAGE = (
    "`language` asks for the multilingual lane, which the bundle lacks; run `ways install` again "
    "with `--language CODE`, or rebuild the bundle with that lane"
)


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
        return [
            *(fault.message for fault in self.scanner.readiness().faults),
            *self._missing_lane(),
        ]

    def shortfalls(self) -> Iterator[str]:
        """What is missing or wrong here, each with its remedy. Loads nothing."""
        if self.bundle_error:
            yield self.bundle_error
        yield from self._missing_lane()
        if self.bundle and self.scanner.vectors:
            manifest = self.bundle.manifest
            for lane in self.scanner.vectors.lanes:
                if lane != TUNED and lane not in manifest.calibration:
                    reason = manifest.uncalibrated.get(lane, "no reason is given").partition("; ")[
                        0
                    ]
                    yield f"lane {lane} is uncalibrated ({reason}); mend its probes and rebuild"
        for key, doubt in self.settings.doubts.items():
            if key != "gate.mode" or any(self.places.keys.glob("*")):
                yield doubt
        yield from map(str, self.errors)

    def _missing_lane(self) -> list[str]:
        is_missing = (
            self.bundle and self.settings.localized and MULTILINGUAL not in self.bundle.lanes
        )
        return [_NO_LANE_FOR_LANGUAGE] if is_missing else []

    def stand_in_rule(self) -> str | None:
        """What to tell a user whose bundle cannot serve the rule that is asked for by itself."""
        asked_for, in_force = self.settings.fire_rule, self.scanner.rule_name
        if self.bundle and self.bundle.has_outdated_rule and asked_for == registry.DEFAULT_RULE:
            stand_in = "the package's own decides"
            if asked_for != in_force:
                stand_in = f"the package's own is for another model, so the {in_force} rule decides"
            cause = f"the bundle's rule was fitted by another release, and {stand_in}"
            return f"{cause}; `dvc repro` would fit a new one"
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
    waits_for_vectors: bool = True,
) -> Workspace:
    """Never fails: whatever is broken is left out, and described in the result.

    Each root is read for at most `reading_seconds`.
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
    readers = [shared(root, partial(TreeReader, root)) for root in (*ours, *theirs)]
    trees = [reader.read(reading_seconds) for reader in readers]
    trees[len(ours) : len(ours)] = core
    library = Library.of(trees, settings.refire_presets)
    cache = shared(places.vector_cache, partial(VectorCache, places.vector_cache))
    scanner = Scanner(library, settings, bundle, cache, waits_for_vectors=waits_for_vectors)
    return Workspace(places, project, bundle, bundle_error, scanner, problems, stamps, readers)


def _stamps(paths: Iterable[Path]) -> dict[str, Stamp]:
    return {str(path): stamp(path) for path in paths}


def _bundle(folder: Path) -> Bundle:
    real = Path(os.path.realpath(folder))
    return shared((real, stamp(folder / MANIFEST)), partial(Bundle, real))


def named_bundle(environment: Mapping[str, str]) -> Path | None:
    """A relative path would take the bundle, and its scripts, from whichever project is open."""
    path = Path(environment.get("WAYS_BUNDLE", "")).expanduser()
    if path.is_absolute():
        return path
    return None


_TRUST_FILE = "trusted-project-macros"


def is_trusted(root: Root, workspace: Workspace) -> bool:
    """Whether this root may run scripts and pause calls. A project's needs the user's leave."""
    if not root.confined_to:
        return True
    listed = (read_text(workspace.places.claude / _TRUST_FILE, Problems()) or "").splitlines()
    paths = (os.path.expanduser(p.strip()) for p in (*workspace.settings.trusted_projects, *listed))
    # A relative entry would name whichever project the hook happens to run in.
    trusted = {Path(os.path.realpath(path)) for path in paths if os.path.isabs(path)}
    return bool(trusted & workspace.project.names(down_to=root.layer))


def open_by_hand(
    bundle: Path | None = None,
    ways: Path | None = None,
    project: Path | None = None,
    overrides: Mapping[str, Any] | None = None,
    *,
    as_on_disk: bool = False,
) -> Workspace:
    """Only when no bundle was named or found does the result have a `bundle_error`.

    With `as_on_disk`, in a library's repository its ways stand in for those of the bundle.
    """
    for folder, content in ((ways, "ways"), (project, "project")):
        if folder and not folder.is_dir():
            raise WaysError(f"{folder} is not a folder; name the folder that holds the {content}")
    named = os.environ.get("WAYS_BUNDLE")
    if bundle is None and named:
        bundle = Path(named).expanduser()
    library = None
    if as_on_disk and bundle is None and repository.is_here():
        library = repository.WAYS
    if bundle is None and (repository.BUNDLE / MANIFEST).exists():
        bundle = repository.BUNDLE
    places = Places.of(os.environ)
    found = project_at(project, places) if project else current_project(os.environ)
    workspace = open_workspace(places, found, bundle, ways, overrides, library)
    workspace.setting_problems.raise_errors()
    if workspace.bundle_error and (bundle or workspace.bundle):
        raise WaysError(workspace.bundle_error)
    if workspace.bundle:
        workspace.bundle.verify(skip_folders=() if workspace.settings.localized else [MULTILINGUAL])
    return workspace
