"""The roots laid over each other."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from ways_runtime.library.tree import Tree
from ways_runtime.library.way import CORE_ID, Way, tree_order
from ways_runtime.problems import Problems, suggest


@dataclass(frozen=True)
class Library:
    trees: Sequence[Tree]
    ways: Sequence[Way]
    """Parents before their children."""
    core: Way | None
    shadowed: Sequence[Way]
    problems: Problems

    @classmethod
    def of(cls, trees: Sequence[Tree], presets: Collection[str]) -> Self:
        """`trees` come strongest first: the first way of an id replaces the others whole."""
        problems = Problems(problem for tree in trees for problem in tree.problems)
        winners: dict[str, Way] = {}
        shadowed = []
        for way in (way for tree in trees for way in tree.ways):
            if isinstance(way.refire, str) and way.refire not in presets:
                options = f"use a fraction such as 0.2, or one of {', '.join(presets)}"
                remedy = suggest(way.refire, presets, options)
                problems.error(way.at("refire"), f"unknown refire preset `{way.refire}`", remedy)
            elif winners.setdefault(way.id, way) is not way:
                shadowed.append(way)
        # Weakest root first, so that a project's lesson overrides the user's.
        for tree in reversed(trees):
            for way_id, examples in tree.lessons.items():
                if way_id in winners:
                    winners[way_id] = winners[way_id].taught(examples)
        core = winners.pop(CORE_ID, None)
        ways = sorted(winners.values(), key=lambda way: tree_order(way.id))
        return cls(trees, ways, core, shadowed, problems)

    def warning_summaries(self) -> Iterator[str]:
        """One line a root. A retired key costs nothing, so any other warning is named before it."""
        for tree in self.trees:
            warnings = [problem for problem in tree.problems if problem.warning]
            if warnings:
                worst = next((p for p in warnings if p.warning != "retired key"), warnings[0])
                yield f"{worst} (`ways lint {tree.root.folder}` lists all the warnings)"

    @property
    def with_core(self) -> list[Way]:
        if self.core:
            return [self.core, *self.ways]
        return list(self.ways)
