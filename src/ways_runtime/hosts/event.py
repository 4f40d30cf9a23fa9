"""What happens in a conversation, in words that belong to no host."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ways_runtime.hosts.transcript import Transcript

History = Literal["new", "resumed", "cleared", "compacted"]


@dataclass(frozen=True)
class Start:
    history: History = "new"
    inherited: tuple[str, ...] = ()
    """The guidance in the history that a fork starts with."""
    can_inject: bool = True


@dataclass(frozen=True)
class Prompt:
    text: str
    """What the person wrote. Empty when a machine wrote all of it."""
    stands_for_start: bool = False
    """True in a host that cannot inject at a start, so that its guidance is owed now."""


@dataclass(frozen=True)
class Command:
    line: str
    description: str = ""
    folder: str = ""
    """Where it runs, if the host says."""


class Change(NamedTuple):
    path: str
    written: str = ""


@dataclass(frozen=True)
class Edit:
    changes: tuple[Change, ...]


@dataclass(frozen=True)
class Read:
    path: str
    first: int = 1
    last: float = math.inf
    """Lines, counted from 1."""

    @classmethod
    def of(cls, path: str, first: int, lines: int) -> "Read":
        """0 stands for a number that was not given."""
        return cls(path, first or 1, (first or 1) + lines - 1 if lines else math.inf)


@dataclass(frozen=True)
class Task:
    """Work is about to be handed to a subagent."""

    text: str
    scope: str
    agent_type: str
    prompt_id: str
    key: str
    """What later events know this task by."""


@dataclass(frozen=True)
class OtherTool:
    name: str
    given: Mapping[str, object] = field(default_factory=dict)


ToolCall = Command | Edit | Read | Task | OtherTool


@dataclass(frozen=True)
class Proposal:
    """A tool is about to run, in a host that can refuse it now but inject only afterwards."""

    call: ToolCall


@dataclass(frozen=True)
class SubagentStart:
    agent_type: str
    prompt_id: str
    task_key: str = ""
    task: str = ""
    """Few hosts give the task, or even its key."""


@dataclass(frozen=True)
class Result:
    """A tool has run."""

    tool: str
    payload: bytes
    """As the host sent it, for postchecks to read."""
    call: ToolCall | None = None
    """The call itself, from a host that cannot inject before a tool."""
    task_key: str | None = None
    """Set if the tool was to start a subagent."""
    subagent: str = ""
    """The one that it started. Empty if it failed to."""


@dataclass(frozen=True)
class Stop:
    response: str


Action = Start | Prompt | ToolCall | Proposal | SubagentStart | Result | Stop


@dataclass(frozen=True)
class Event:
    action: Action
    name: str
    """The host's own word for it, which its reply may have to repeat."""
    session: str
    folder: str
    """Where the agent started. Empty if the host does not say."""
    transcript: Transcript
    working_in: str = ""
    """Where it works now, if that can differ."""
    agent: str = ""
    """Empty for the main agent."""
    call: str = ""
    """The id of the tool call that is about to run."""
    tool: str = ""
    """The name of the tool that is about to run, or has run."""
    long_window: bool | None = None
    """Whether the model has the long context window, if this event names a model."""
    reported_window: int | None = None
    chosen_window: int | None = None
    """What the user has told the host, which overrides what it reports."""
    generation: int = 1
    """The client's major version, where versions differ in what they load."""

    @property
    def tool_call(self) -> ToolCall | None:
        if isinstance(self.action, Proposal | Result):
            return self.action.call
        if isinstance(self.action, ToolCall):
            return self.action
        return None
