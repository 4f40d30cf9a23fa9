"""What a host's record of a conversation can tell us."""

from dataclasses import dataclass
from typing import NamedTuple


class Usage(NamedTuple):
    tokens: int
    long_window: bool = False
    window: int | None = None


@dataclass(frozen=True)
class Arrived:
    """The model was given this text from a hook."""

    text: str
    offset: int


@dataclass(frozen=True)
class Dropped:
    """Guidance that has not arrived by now never will."""

    call: str = ""
    """Only what was sent ahead of this tool call. Empty for all that was sent at other times."""
    prompt: str = ""
    """The prompt that another hook blocked, if that is the cause."""
    offset: int = 0
    """Where the transcript tells of that prompt."""


@dataclass(frozen=True)
class Erased:
    """The model has lost all that arrived from this offset on, by a rewind or a compaction."""

    offset: int
    prompt: str = ""
    """What the person said next, if its hook ran before there was any sign of the loss."""
    kept: str = ""
    """Guidance that the model has all the same."""


News = Arrived | Dropped | Erased


class Transcript:
    """One agent's conversation so far. This one is empty, as a missing or damaged one is."""

    @property
    def size(self) -> int:
        """The offset of its end."""
        return 0

    def usage(self) -> Usage | None:
        """The context in use at the last reply."""
        return None

    def first_usage(self, offset: int) -> Usage | None:
        """The context in use at the first reply after `offset`."""
        return self.usage()

    def prose_since_human_turn(self) -> str:
        return ""

    def opening_message(self) -> str:
        """In a subagent's transcript, that is its task."""
        return ""

    def skills_loaded(self) -> set[str]:
        """The names of those that were loaded lately."""
        return set()

    def queued_messages(self, offset: int | None) -> tuple[list[str], int]:
        """What was typed mid-turn after `offset`, and the offset to go on from."""
        return [], offset or 0

    def news(self, offset: int) -> tuple[list[News], int]:
        """What became of guidance after `offset`, and the offset to go on from."""
        return [], offset
