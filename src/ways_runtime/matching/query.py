"""What is scanned, and the situation of the agent that it is scanned for."""

import os
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from ways_runtime.library.labels import Turn
from ways_runtime.library.way import Triggers, Way
from ways_runtime.limits import FILES_IN_ONE_CALL
from ways_runtime.matching.file_search import searches_in
from ways_runtime.project import Project
from ways_runtime.text.commands import CommandLine, read_command_line
from ways_runtime.text.excerpt import Excerpt, TextSizes
from ways_runtime.text.said import clip, own_words
from ways_runtime.text.touched import written_files


@dataclass(frozen=True)
class Query:
    surface: str
    """`prompt`, `task`, `bash`, `file` or `tool`."""
    text: str
    """The prompt, task, command, path or tool's name."""
    context: str = ""
    """The last response, or before a command the agent's prose."""
    description: str = ""
    """Of a command."""
    written: str = ""
    """The text that an edit writes."""
    folder: str = ""
    """What a relative path starts from, if not the project."""
    has_run: bool = False
    """Whether the tool that is named has finished."""
    next: str = ""
    """The agent's first words after a prompt. With them, this is the prompt's second look."""
    files: tuple[str, ...] = ()
    """Those that the agent has touched for a prompt, relative to the project's top."""

    @classmethod
    def of_turn(cls, turn: Turn) -> "Query":
        if turn.surface == "bash":
            return cls("bash", turn.command, turn.response, turn.prompt)
        return cls(turn.surface, turn.prompt, turn.response, next=turn.next)

    @property
    def first_look(self) -> "Query":
        """As it stood before the agent had said or touched anything."""
        return replace(self, next="", files=())

    @property
    def usual_scope(self) -> str:
        if self.surface == "task":
            return "subagent"
        return "agent"

    @property
    def is_tool_call(self) -> bool:
        return self.surface in ("bash", "file", "tool")

    @cached_property
    def changes(self) -> list[tuple[str, str]]:
        """Each file that is written, with its new text. A command holds whatever text it writes."""
        if self.surface == "file":
            return [(clip(self.text), clip(self.written))]
        if self.surface == "bash":
            paths = written_files(self.command_line)[:FILES_IN_ONE_CALL]
            return [(path, clip(self.text)) for path in paths]
        return []

    @cached_property
    def words(self) -> str:
        """What a `pattern` is tried on."""
        if self.surface == "bash":
            return self.description
        return own_words(self.text)

    @cached_property
    def command_line(self) -> CommandLine:
        return read_command_line(clip(self.text))

    def only_looks(self, read_only: Collection[str]) -> bool:
        return self.surface == "bash" and self.command_line.only_looks(read_only)

    def excerpt(self, sizes: TextSizes) -> Excerpt:
        """A path or a name has no meaning to embed, so its excerpt is empty."""
        if self.surface in ("file", "tool"):
            return Excerpt("")
        if self.surface == "bash":
            return Excerpt.of(f"{self.text}\n\n{self.description}", self.context, sizes.bash_budget)
        return Excerpt.of(self.words, self.context, sizes.prompt_budget)


@dataclass(frozen=True)
class Situation:
    scope: str = "agent"
    project: Project | None = None
    shown: frozenset[str] = frozenset()
    """The ways that the agent already has."""
    waived: frozenset[str] = frozenset()
    """The ways whose `when` is taken to hold, and the sections to list however far off."""
    loaded: frozenset[str] = frozenset()
    """The sections that the agent's client gives it with no help."""
    unavailable: frozenset[str] = frozenset()
    """The skills that this client would not load."""
    entered: frozenset[str] = frozenset()
    """The subfolders with skills or rules of their own that the agent has worked in."""

    def meets(self, triggers: Triggers, way: Way) -> bool:
        """Whether every `when` condition holds."""
        if way.id in self.waived:
            return True
        if way.is_for_one_folder and self.project and not self._has_entered(way.root.layer):
            return False
        if triggers.when_project and not self._is_project(triggers.when_project):
            return False
        return not triggers.when_file_exists or self.has_file(triggers.when_file_exists, way)

    def has_file(self, pattern: str, way: Way) -> bool:
        if self.project is None:
            return False
        is_confined = way.root.confined_to is not None
        return searches_in(way.root.folder_in(self.project), is_confined).finds(
            os.path.expanduser(pattern)
        )

    def _has_entered(self, layer: str) -> bool:
        assert self.project
        return layer in self.entered or layer in self.project.layers

    def _is_project(self, path: str) -> bool:
        named = os.path.expanduser(path)
        # This runs on every call, and resolving a path takes far longer than finding it absent.
        if self.project is None or not os.path.exists(named):
            return False
        return Path(os.path.realpath(named)) in self.project.names()
