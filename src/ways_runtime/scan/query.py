"""What is scanned, and the regex hits on it."""

from dataclasses import dataclass

from ways_runtime.library.labels import Turn
from ways_runtime.matching.rule import Hit
from ways_runtime.scan.lineup import Lineup
from ways_runtime.scan.situation import Situation
from ways_runtime.text.mask import clip, mask
from ways_runtime.text.shell import simple_commands
from ways_runtime.text.surface import Surface, TextSizes


@dataclass(frozen=True)
class Query:
    kind: str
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
        return "subagent" if self.kind == "task" else "agent"

    def surface(self, sizes: TextSizes) -> Surface:
        if self.kind == "bash":
            return Surface.of(f"{self.text}\n\n{self.description}", self.context, sizes.bash_budget)
        return Surface.of(self.text, self.context, sizes.prompt_budget)

    def hits(self, lineup: Lineup, situation: Situation, of_checks: bool = False) -> dict[int, Hit]:
        def search(key: str, texts: list[str], strict: bool = False) -> dict[int, str]:
            return lineup.regexes(key, strict=strict, of_checks=of_checks).search(texts, situation)

        if self.kind == "file":
            paths = search("files", [clip(self.text).replace("\\", "/")])
            return {way: Hit("file", match) for way, match in paths.items()}

        words = self.description if self.kind == "bash" else self.text
        loose = search("pattern", [mask(words)]) if words else {}
        strict = search("pattern", [clip(words)], strict=True) if words else {}
        if self.kind == "bash":
            line = clip(self.text)
            commands = search("commands", list(dict.fromkeys([line, *simple_commands(line)])))
            return {way: Hit("bash", match) for way, match in (loose | strict | commands).items()}
        return {
            way: Hit("keyword", match, needs_floor=way in loose)
            for way, match in (loose | strict).items()
        }
