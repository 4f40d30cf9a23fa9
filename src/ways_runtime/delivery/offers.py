"""Offers: the ways that an event has brought up, each with the evidence that the log keeps."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ways_runtime.delivery.render import pointer_to
from ways_runtime.hosts.event import Command, Edit, Event, OtherTool
from ways_runtime.library.documents.sections import Section
from ways_runtime.library.way import Way
from ways_runtime.limits import FILES_IN_ONE_CALL
from ways_runtime.matching.decision import Candidate
from ways_runtime.matching.in_play import InPlay
from ways_runtime.matching.query import Query
from ways_runtime.problems import Fault
from ways_runtime.settings import CORE_ID, Settings
from ways_runtime.store.conversation import Conversation
from ways_runtime.text.said import clip
from ways_runtime.text.secrets import MASK, mask_secrets


@dataclass(frozen=True)
class Offer:
    way: Way
    channel: str
    evidence: Mapping[str, Any] = field(default_factory=dict)
    """Why, as it is logged."""
    judged_on: str | None = None
    """The prompt, if the judge may veto this offer."""
    pointer: str = ""
    """The one line to show in place of its text."""

    @property
    def once_a_reset(self) -> bool:
        at_start = self.way.state is not None and self.way.state.kind == "session-start"
        return self.way.id == CORE_ID or (self.channel == "state" and at_start)

    def log(self, kind: str, conversation: Conversation, **more: Any) -> None:
        data = {"trigger_channel": self.channel, **self.evidence, **more}
        conversation.log(kind, self.way.id, **data)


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


def queries_of_call(event: Event, in_play: InPlay, prose: str = "") -> list[Query]:
    call, queries = event.tool_call, []
    if isinstance(call, Command):
        queries.append(Query("bash", call.line, prose, call.description, folder=call.folder))
    elif isinstance(call, Edit):
        changes = call.changes[:FILES_IN_ONE_CALL]
        queries += [Query("file", change.path, written=change.written) for change in changes]
    tool = call.name if isinstance(call, OtherTool) else event.tool
    if tool and in_play.watch_tools:
        queries.append(Query("tool", tool))
    return queries


_CHARS_AT_EACH_END = 2000
_MATCH_CHARS = 200
_NAMED_ELSEWHERE = ("way", "source", "outcome", "channel")
_PIECES_OF_THE_TEXT = ("matched", "won_chunk")
_TEXT_KEYS = {"bash": "command", "file": "path", "tool": "tool"}


def of_candidate(
    way: Way, candidate: Candidate, evidence: Mapping[str, Any], prompt: str | None
) -> Offer:
    """`prompt` is what a judge would be asked about. A mere pointer is not worth asking."""
    assert candidate.channel
    if isinstance(way, Section) and not candidate.fired:
        line = pointer_to(way, candidate.won_chunk or "")
        return Offer(way, candidate.channel, evidence, pointer=line)
    return Offer(way, candidate.channel, evidence, prompt)


def inputs(query: Query, excerpt: str, settings: Settings) -> dict[str, str]:
    """The texts to log, masked. They are named as in a labelled turn, to be made into one."""
    if not settings.store_prompts:
        return {}
    texts = {"prompt": query.description, "response": query.context}
    texts[_TEXT_KEYS.get(query.surface, "prompt")] = query.text
    texts = {name: mask_secrets(clip(text)) for name, text in texts.items() if text}
    if excerpt and _hold_a_secret(texts):
        # An excerpt may have a secret without the words that show it to be one.
        excerpt = "\n\n".join(texts.values())
    texts["surface"] = mask_secrets(excerpt)
    return {name: _shortened(text) for name, text in texts.items() if text}


def numbers(candidate: Candidate, kept_inputs: dict[str, str]) -> dict[str, Any]:
    fields = candidate.as_json()
    left_out: tuple[str, ...] = _NAMED_ELSEWHERE
    if not kept_inputs or _hold_a_secret(kept_inputs):
        left_out += _PIECES_OF_THE_TEXT
    elif candidate.matched:
        fields["matched"] = mask_secrets(candidate.matched)[:_MATCH_CHARS]
    if candidate.example:
        prompt = mask_secrets(str(candidate.example["prompt"])) if kept_inputs else ""
        fields["example"]["prompt"] = prompt
    return {
        key: value
        for key, value in fields.items()
        if key not in left_out and value not in (None, [])
    }


def _shortened(text: str) -> str:
    """The text's two ends, with the mask added if only the middle had one."""
    short = clip(text, _CHARS_AT_EACH_END)
    if MASK in text and MASK not in short:
        return f"{short} {MASK}"
    return short


def _hold_a_secret(texts: dict[str, str]) -> bool:
    return any(MASK in text for text in texts.values())
