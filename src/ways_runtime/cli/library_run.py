"""Running labelled prompts through one folder of ways, as `ways check` and `ways diff` do."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ways_runtime import repository
from ways_runtime.bundle.bundle import Bundle
from ways_runtime.cli.opening import embed_with_progress, nearest_library
from ways_runtime.cli.output import say
from ways_runtime.embedding.cache import VectorCache
from ways_runtime.evaluation.results import Result, run_turn
from ways_runtime.install.completion import cached_starter
from ways_runtime.library.documents.reader import Documents
from ways_runtime.library.labels import Turn, WayNames, read_turns
from ways_runtime.library.library import Library
from ways_runtime.library.tree import Tree
from ways_runtime.library.way import EXAMPLES, GOLDEN, GOLDEN_NONE, LOCALES, Root
from ways_runtime.matching.rule import choose_rule
from ways_runtime.matching.scanner import Scanner
from ways_runtime.places import Places
from ways_runtime.problems import Problems, WaysError
from ways_runtime.settings import Settings
from ways_runtime.workspace import Workspace, open_by_hand


@dataclass(frozen=True)
class LibraryRun:
    """A root that the hook reads is tried as the hook would: beside the others, by its settings.

    Any other folder is tried alone. In a library's repository the settings are then those of
    params.yaml, as in the gate.
    """

    root: Root
    workspace: Workspace
    bundle: Bundle
    settings: Settings

    @classmethod
    def of(cls, folder: Path | None, rule: str | None) -> "LibraryRun":
        folder = folder or nearest_library()
        if not folder.is_dir():
            raise WaysError(f"there are no ways in {folder}; name a folder, or run `ways new ID`")
        bundle = open_by_hand(ways=folder).bundle
        bundle = bundle or cached_starter(Places.of(os.environ), partial(say, aside=True))
        opened = partial(open_by_hand, bundle.folder, overrides={"fire_rule": rule})
        workspace = opened(ways=folder) if _is_repository(folder) else opened()
        roots = (
            tree.root
            for tree in workspace.library.trees
            if not (tree.root.is_bundled or tree.root.format)
        )
        root = next((root for root in roots if root.folder.resolve() == folder.resolve()), None)
        if root is None:
            workspace = opened(ways=folder)
            root = workspace.library.trees[0].root
        settings = workspace.settings
        if _is_repository(folder):
            settings = Settings().overlaid(repository.section("runtime"), Problems())
            settings = replace(settings, fire_rule=rule or settings.fire_rule)
        return cls(root, workspace, bundle, settings)

    @property
    def is_repository(self) -> bool:
        return _is_repository(self.root.folder)

    def library_with(self, tree: Tree, documents: Documents | None = None) -> Library:
        """All that is in play, with this version of the folder, and of the documents if given."""
        now = self.workspace.library
        trees = [tree if other.root == self.root else other for other in now.trees]
        return Library.of(trees, self.settings.refire_presets, documents or now.documents)

    def labelled_turns(self, library: Library, problems: Problems) -> list[Turn]:
        """Those at the top of the folder and, for a repository or a project, in data/probes."""
        sidecars = (EXAMPLES, GOLDEN, GOLDEN_NONE, LOCALES)
        at_the_top = sorted(self.root.folder.glob("[!.]*.jsonl"))
        files = [path for path in at_the_top if not path.name.lower().endswith(sidecars)]
        if self.is_repository or self.root.confined_to:
            files += repository.turn_files(
                Path() if self.is_repository else self.workspace.project.top
            )
        names = WayNames(library.by_id)
        return [turn for path in files for turn in read_turns(path, names, problems)]

    def run(self, library: Library, turns: Sequence[Turn]) -> list[Result]:
        """Prompts' vectors are cached like ways', so a second run embeds only what was edited."""
        cache = VectorCache(self.workspace.places.vector_cache)
        scanner = Scanner(library, self.settings, self.bundle, cache, caches_queries=True)
        embed_with_progress(scanner)
        project = None if self.is_repository else self.workspace.project
        results = [run_turn(scanner, turn, project) for turn in turns]
        for fault in dict.fromkeys(f for result in results for f in result.decision.faults):
            if fault.way is None:
                raise WaysError(fault.message)
            say(str(fault), aside=True)
        return results

    def announce(self) -> None:
        rule, _ = choose_rule(self.settings, self.bundle)
        say(f"By the {rule} rule of bundle {self.bundle.manifest.id}", aside=True)


def _is_repository(folder: Path) -> bool:
    return repository.is_here() and folder.resolve() == repository.WAYS.resolve()
