"""Ways that an event has brought up, and who they are for."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ways_runtime.hosts.event import Event
from ways_runtime.hosts.host import Host
from ways_runtime.hosts.transcript import Transcript
from ways_runtime.library.way import CORE_ID, Way
from ways_runtime.problems import Fault
from ways_runtime.scan.workspace import Workspace
from ways_runtime.session.context import Context, read_context
from ways_runtime.session.conversation import Conversation

# Kept back from anything that waits, for claiming and replying.
_CLOSING_SECONDS = 0.7


@dataclass(frozen=True)
class Offer:
    way: Way
    channel: str
    evidence: Mapping[str, Any] = field(default_factory=dict)
    """Why, as it is logged."""
    judged_on: str | None = None
    """The prompt, if the judge may veto this offer."""

    @property
    def once_a_reset(self) -> bool:
        at_start = self.way.state is not None and self.way.state.kind == "session-start"
        return self.way.id == CORE_ID or (self.channel == "state" and at_start)


@dataclass(frozen=True)
class CheckOffer:
    way: Way
    match: float
    evidence: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Findings:
    """Earlier offers have first call on the budget."""

    offers: tuple[Offer, ...] = ()
    checks: tuple[CheckOffer, ...] = ()
    faults: tuple[Fault, ...] = ()

    def __add__(self, later: "Findings") -> "Findings":
        """A check that suits several parts of one call speaks once."""
        checks = {check.way.id: check for check in (*self.checks, *later.checks)}
        offers, faults = self.offers + later.offers, self.faults + later.faults
        return Findings(offers, tuple(checks.values()), faults)

    def without(self, is_unwanted: Callable[[Way], bool]) -> "Findings":
        offers = tuple(offer for offer in self.offers if not is_unwanted(offer.way))
        checks = tuple(check for check in self.checks if not is_unwanted(check.way))
        return Findings(offers, checks, self.faults)


@dataclass(frozen=True)
class Recipient:
    """The agent that one hook call is for."""

    workspace: Workspace
    conversation: Conversation
    event: Event
    host: Host
    environment: Mapping[str, str]
    deadline: float
    rehearsal: bool = False
    """In a rehearsal, no script is run and no judge is asked."""

    @property
    def transcript(self) -> Transcript:
        return self.event.transcript

    @cached_property
    def context(self) -> Context:
        return read_context(self.conversation, self.event, self.workspace.settings.context_window)

    @property
    def seconds_left(self) -> float:
        return max(self.deadline - _CLOSING_SECONDS - time.time(), 0)

    def log(self, kind: str, offer: Offer, **more: Any) -> None:
        data = {"trigger_channel": offer.channel, **offer.evidence, **more}
        self.conversation.log(kind, offer.way.id, **data)
