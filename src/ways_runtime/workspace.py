"""A project's workspace: the bundle, settings and roots that apply there, and their scanner."""

import math
import os
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from ways_runtime import registry, repository
from ways_runtime.bundle.bundle import WAYS_INDEX, Bundle
from ways_runtime.bundle.manifest import MANIFEST
from ways_runtime.bundle.numbers import RULE
from ways_runtime.embedding.cache import VectorCache
from ways_runtime.embedding.encoder import MULTILINGUAL, MULTILINGUAL_LANES, STOCK_LANE
from ways_runtime.files import Document, Stamp, read_text, stamp
from ways_runtime.library.documents.finding import COPILOT_FILE
from ways_runtime.library.documents.reader import DocumentReader, Documents
from ways_runtime.library.library import Library
from ways_runtime.library.listing import Lister, Listing
from ways_runtime.library.tree import Tree, TreeReader
from ways_runtime.library.way import LIBRARY_ROOT, Root, ancestors
from ways_runtime.matching.query import Situation
from ways_runtime.matching.scanner import Scanner
from ways_runtime.places import Places
from ways_runtime.problems import BundleError, Problem, Problems, WaysError, suggest
from ways_runtime.project import Project, current_project, project_at
from ways_runtime.roots import foreign_roots, named_root, own_roots, skill_settings
from ways_runtime.setting_files import layered_settings, settings_files
from ways_runtime.settings import Settings
from ways_runtime.sharing import shared

NO_DOCUMENTS = {"docs": ["!**"]}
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
    readers: Sequence[TreeReader | DocumentReader]
    """Held, so that the next reading of this project need not start afresh."""
    lister: Lister | None
    listing: Listing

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
        return Problems([*self.setting_problems, *self.listing.problems, *self.library.problems])

    @cached_property
    def nested_layers(self) -> frozenset[str]:
        """The subfolders whose guidance is in play only once the agent works in them."""
        layers = {way.root.layer for way in self.library.ways if way.is_for_one_folder}
        return frozenset(layers).difference(self.project.layers)

    @cached_property
    def client_views(self) -> dict[Hashable, Any]:
        """Kept here by delivery/client_view.py, so that they last just as long."""
        return {}

    def situation(self, scope: str, folder: str | Path = ".") -> Situation:
        """Of an agent that has just started in this folder, and has been shown nothing."""
        folders = self.project.folders_down_to(os.path.abspath(folder))
        return Situation(scope, self.project, entered=self.nested_layers.intersection(folders))

    def idle_switches(self) -> Iterator[str]:
        """The switches that name no way, which are most likely typos."""
        if self.bundle_error:
            return  # They may well name the missing bundle's ways.
        ids = {way.id.casefold() for way in (*self.library.ways, *self.library.sections)}
        ids |= {section.partition("#")[0] for section in ids}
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
                if lane not in STOCK_LANE and lane not in manifest.calibration:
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
        return sum(tree.unread for tree in self.library.trees) + self.library.documents.unread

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
        if self.lister and self.lister.latest is not self.listing:
            return False
        parts: list[Tree | Documents] = [*self.library.trees, self.library.documents]
        return all(part.is_current() for part in parts if len(part.stamps) <= largest_tree)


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
    lister, listing = None, Listing()
    if only_root:
        ours, theirs = [named_root("--ways", only_root)], []
    else:
        if settings.read and settings.enabled:
            lister = shared((Lister, project.top), partial(Lister, project.top))
            listing = lister.refresh(surely=waits_for_vectors)
        if registry.SKILLS in settings.read:
            stamps |= _stamps(skill_settings(places, project))
        ours = own_roots(places, project, settings)
        theirs = foreign_roots(places, project, settings.read, listing.nested_folders)
        if in_place_of_core:
            ours.append(Root(LIBRARY_ROOT, in_place_of_core))
    if in_place_of_core or not settings.core_ways:
        core = []
    readers = [shared(root, partial(TreeReader, root)) for root in (*ours, *theirs)]
    trees = [reader.read(reading_seconds) for reader in readers]
    trees[len(ours) : len(ours)] = core
    held: list[TreeReader | DocumentReader] = [*readers]
    documents = None
    if listing.files and registry.DOCUMENTS in settings.read:
        held.append(document_reader := _document_reader(project, settings))
        documents = document_reader.read(listing.files, reading_seconds)
    library = Library.of(trees, settings.refire_presets, documents)
    cache = shared(places.vector_cache, partial(VectorCache, places.vector_cache))
    scanner = Scanner(library, settings, bundle, cache, waits_for_vectors=waits_for_vectors)
    return Workspace(
        places, project, bundle, bundle_error, scanner, problems, stamps, held, lister, listing
    )


def document_globs(settings: Settings) -> tuple[str, ...]:
    if "copilot" in settings.read:
        return (*settings.docs, f"!{COPILOT_FILE}")  # It arrives whole, as a rule.
    return settings.docs


def _document_reader(project: Project, settings: Settings) -> DocumentReader:
    globs = document_globs(settings)
    return shared((DocumentReader, project.top, globs), partial(DocumentReader, project.top, globs))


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
        workspace.bundle.verify(
            skip_folders=() if workspace.settings.localized else MULTILINGUAL_LANES
        )
    return workspace
