"""The roots laid over each other."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from typing import Self

from ways_runtime.library.documents.reader import Documents
from ways_runtime.library.documents.sections import Section
from ways_runtime.library.tree import Tree
from ways_runtime.library.way import Way, tree_order
from ways_runtime.problems import Problems, suggest
from ways_runtime.settings import CORE_ID


@dataclass(frozen=True)
class Library:
    trees: Sequence[Tree]
    ways: Sequence[Way]
    """Parents before their children."""
    core: Way | None
    shadowed: Sequence[Way]
    copies: Mapping[str, Sequence[Way]]
    """By a way's id, the same guidance where another tool keeps it. It arrives once."""
    problems: Problems
    documents: Documents
    sections: Sequence[Section]
    """Those of the documents, with what they have been taught."""

    @classmethod
    def of(
        cls, trees: Sequence[Tree], presets: Collection[str], documents: Documents | None = None
    ) -> Self:
        """`trees` come strongest first: the first way of an id replaces the others whole.

        Where two skills or rules of other tools would share an id, the later gets a longer one.
        """
        problems = Problems(problem for tree in trees for problem in tree.problems)
        winners: dict[str, Way] = {}
        shadowed, copies = list[Way](), dict[str, list[Way]]()
        by_text: dict[tuple[str, ...], list[Way]] = {}
        for way in (way for tree in trees for way in tree.ways):
            alike = by_text.setdefault(_text_key(way), []) if way.root.format else []
            original = next((other for other in alike if _is_copy(way, other)), None)
            if isinstance(way.refire, str) and way.refire not in presets:
                options = f"use a fraction such as 0.2, or one of {', '.join(presets)}"
                remedy = suggest(way.refire, presets, options)
                problems.error(way.at("refire"), f"unknown refire preset `{way.refire}`", remedy)
            elif original:
                copies.setdefault(original.id, []).append(way)
            elif way.id in winners and not (way.root.format and winners[way.id].root.format):
                shadowed.append(way)
            else:
                unused = next(name for name in _ids_for(way) if name not in winners)
                winners[unused] = way if unused == way.id else replace(way, id=unused)
                alike.append(winners[unused])
        documents = documents or Documents()
        problems += documents.problems
        sections = {section.id: section for section in documents.sections}
        # Weakest root first, so that a project's lesson overrides the user's.
        for tree in reversed(trees):
            for way_id, examples in tree.lessons.items():
                if way_id in winners:
                    winners[way_id] = winners[way_id].taught(examples)
                elif way_id in sections:
                    sections[way_id] = sections[way_id].taught(examples)
        core = winners.pop(CORE_ID, None)
        ways = sorted(winners.values(), key=lambda way: tree_order(way.id))
        return cls(
            trees, ways, core, shadowed, copies, problems, documents, list(sections.values())
        )

    def with_copies(self, way: Way) -> list[Way]:
        return [way, *self.copies.get(way.id, ())]

    def warning_summaries(self) -> Iterator[str]:
        """One line a root. A retired key costs nothing, so any other warning is named before it."""
        for tree in self.trees:
            warnings = [problem for problem in tree.problems if problem.warning]
            if warnings:
                worst = next((p for p in warnings if p.warning != "retired key"), warnings[0])
                yield f"{worst} (`ways lint {tree.root.folder}` lists all the warnings)"

    @cached_property
    def by_id(self) -> dict[str, Way]:
        """All guidance, sections too, whether or not it is switched on."""
        return {way.id: way for way in (*self.with_core, *self.sections)}

    @property
    def with_core(self) -> list[Way]:
        if self.core:
            return [self.core, *self.ways]
        return list(self.ways)


def _text_key(way: Way) -> tuple[str, ...]:
    return way.root.layer, way.skill.description if way.skill else "", way.body_digest


def _is_copy(way: Way, other: Way) -> bool:
    """Of two with the same text. Two rules of one tool may differ in just their globs."""
    if way.skill and other.skill:
        return way.skill.name == other.skill.name
    return way.format != other.format and bool(way.body)


def _ids_for(way: Way) -> Iterator[str]:
    """Its own id, and then ever longer ones that say where it lies."""
    root, name = way.root, way.id.removeprefix(way.root.id_prefix)
    tool = root.home.removeprefix("plugin:").removeprefix(".")
    place = root.layer or (tool if root.name != "user" else "") or root.name
    yield way.id
    yield f"{root.id_prefix}{place}/{name}"
    yield from (f"{root.id_prefix}{place}-{number}/{name}" for number in count(2))
