"""What happens in a conversation, in words that belong to no host."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol


@dataclass(frozen=True)
class Start:
    history: Literal["new", "resumed", "cleared", "compacted"] = "new"


@dataclass(frozen=True)
class Prompt:
    text: str
    """What the person wrote. Empty when a machine wrote all of it."""


@dataclass(frozen=True)
class Command:
    line: str
    description: str = ""


@dataclass(frozen=True)
class Edit:
    path: str


@dataclass(frozen=True)
class Task:
    """Work is about to be handed to a subagent."""

    text: str
    scope: str
    agent_type: str
    prompt_id: str


@dataclass(frozen=True)
class OtherTool:
    name: str


@dataclass(frozen=True)
class SubagentStart:
    agent_type: str
    prompt_id: str


@dataclass(frozen=True)
class Result:
    """A tool has run."""

    tool: str
    payload: bytes
    """As the host sent it, for postchecks to read."""
    failed_task: str | None = None
    """The task, if the tool was to start a subagent and did not."""


@dataclass(frozen=True)
class Stop:
    response: str


Action = Start | Prompt | Command | Edit | Task | OtherTool | SubagentStart | Result | Stop


class Usage(NamedTuple):
    tokens: int
    long_window: bool


class Transcript(Protocol):
    """One agent's conversation so far. A missing or half-written one is simply empty."""

    @property
    def size(self) -> int:
        """The offset of its end."""

    def usage(self) -> Usage | None:
        """The context in use at the last reply."""

    def prose_since_human_turn(self) -> str: ...

    def queued_messages(self, offset: int | None) -> tuple[list[str], int]:
        """What was typed mid-turn after `offset`, and the offset to go on from."""


@dataclass(frozen=True)
class Event:
    action: Action
    name: str
    """The host's own word for it, which its reply may have to repeat."""
    session: str
    folder: str
    """Where the agent works. Empty if the host does not say."""
    transcript: Transcript
    agent: str = ""
    """Empty for the main agent."""
    long_window: bool | None = None
    """Whether the model has the long context window, if this event names a model."""
    reported_window: int | None = None
    chosen_window: int | None = None
    """What the user has told the host, which overrides what it reports."""
