"""What is scanned."""

from dataclasses import dataclass

from ways_runtime.library.labels import Turn
from ways_runtime.text.excerpt import Excerpt, TextSizes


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

    def excerpt(self, sizes: TextSizes) -> Excerpt:
        """A path has no meaning to embed, so its excerpt is empty."""
        if self.surface == "file":
            return Excerpt("")
        if self.surface == "bash":
            return Excerpt.of(f"{self.text}\n\n{self.description}", self.context, sizes.bash_budget)
        return Excerpt.of(self.text, self.context, sizes.prompt_budget)
