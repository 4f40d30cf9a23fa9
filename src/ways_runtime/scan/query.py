"""What is scanned."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from ways_runtime.library.labels import Turn
from ways_runtime.text.commands import CommandLine, read_command_line
from ways_runtime.text.excerpt import Excerpt, TextSizes
from ways_runtime.text.mask import clip
from ways_runtime.text.said import own_words


@dataclass(frozen=True)
class Query:
    surface: str
    """`prompt`, `task`, `bash` or `file`."""
    text: str
    """The prompt, task, command or path."""
    context: str = ""
    """The last response, or before a command the agent's prose."""
    description: str = ""
    """Of a command."""

    @classmethod
    def of_turn(cls, turn: Turn) -> "Query":
        if turn.surface == "bash":
            return cls("bash", turn.command, turn.response, turn.prompt)
        return cls(turn.surface, turn.prompt, turn.response)

    @property
    def usual_scope(self) -> str:
        if self.surface == "task":
            return "subagent"
        return "agent"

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
        """A path has no meaning to embed, so its excerpt is empty."""
        if self.surface == "file":
            return Excerpt("")
        if self.surface == "bash":
            return Excerpt.of(f"{self.text}\n\n{self.description}", self.context, sizes.bash_budget)
        return Excerpt.of(self.words, self.context, sizes.prompt_budget)
