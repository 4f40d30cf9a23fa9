"""The seven lanes. Each looks at one kind of input, and offers ways for delivery."""

from collections.abc import Iterator, Mapping
from typing import Any

from ways_runtime.delivery.delivery import Delivery
from ways_runtime.delivery.offer import CheckOffer, Offer, Recipient
from ways_runtime.delivery.refire import is_due
from ways_runtime.library.way import Way
from ways_runtime.limits import EMBEDDING_SECONDS
from ways_runtime.matching.decision import Candidate, Decision
from ways_runtime.scan.query import Query
from ways_runtime.scan.situation import Situation
from ways_runtime.session.holds import Hold
from ways_runtime.text.mask import clip

_LOGGED_CHARS_AT_EACH_END = 2000
_SHORTFALLS = {"keyword-gated": "way_keyword_gated", "near-miss": "way_nearmiss"}


class Lanes:
    def __init__(self, recipient: Recipient) -> None:
        self._recipient = recipient
        self._conversation = recipient.conversation
        self._scanner = recipient.workspace.scanner
        self.delivery = Delivery(recipient)
        self.situation = Situation(
            scope=self._conversation.state.scope,
            project=recipient.workspace.project,
            shown=self.delivery.markers,
            embedding_seconds=min(EMBEDDING_SECONDS, recipient.seconds_left / 2),
        )

    def prompt(self, text: str, response: str) -> None:
        self._match("prompt", Query("prompt", text, response), judged=True)

    def queued(self, text: str) -> None:
        self._match("queued", Query("prompt", text), judged=True)

    def bash(self, command: str, description: str) -> None:
        semantic = self._recipient.workspace.settings.bash_semantic
        prose = self._recipient.transcript.prose_since_human_turn() if semantic else ""
        self._match("bash", Query("bash", command, prose, description))

    def file(self, path: str) -> None:
        self._match("file", Query("file", path))

    def task(self, text: str, scope: str) -> Hold:
        """The agent that this is for does not exist yet, so it has been shown nothing."""
        self.situation.scope, self.situation.shown = scope, ()
        offers, _ = self._scan("task", Query("task", text))
        return Hold(scope, {o.way.id: {**o.evidence, "trigger_channel": o.channel} for o in offers})

    def handover(self, hold: Hold) -> None:
        self.situation.scope = hold.scope
        if hold.scope == "teammate":
            self._conversation.remember(scope=hold.scope)
            self.state()
        in_play = self._scanner.lineup(self.situation).by_id
        self.delivery.offer(
            Offer(in_play[way], evidence["trigger_channel"], evidence)
            for way, evidence in hold.fires.items()
            if way in in_play
        )

    def core(self) -> None:
        core = self._recipient.workspace.library.core
        if core and self.situation.meets(core.triggers, core):
            evidence = {"lane": "state", "condition": "the session started"}
            self.delivery.offer([Offer(core, "state", evidence)])

    def state(self) -> None:
        lineup = self._scanner.lineup(self.situation)
        ways = (lineup.ways[index] for index in lineup.with_state)
        self.delivery.offer(
            Offer(way, "state", {"lane": "state", "condition": condition})
            for way in ways
            if (condition := self._condition_met(way))
        )

    def post_tool(self, tool: str, payload: bytes) -> None:
        """A postcheck is not run while its way could not be shown anyway."""
        evidence = {"lane": "post-tool", "tool": tool}
        ways = self._scanner.lineup(self.situation).with_postcheck
        due = [
            way
            for way in ways
            if is_due(Offer(way, "postcheck"), self.delivery.markers.get(way.id), self._recipient)
        ]
        asking = self.delivery.scripts.postchecks(due, payload)
        self.delivery.offer(Offer(way, "postcheck", evidence) for way in asking)

    def _condition_met(self, way: Way) -> str | None:
        """The condition in words, if it holds."""
        assert way.state
        if way.state.percent is not None:
            used = self._recipient.context.percent_used
            words = f"the context is {used:.0f}% full, and its threshold is {way.state.percent:g}%"
            return words if used >= way.state.percent else None
        if way.state.glob is not None:
            exists = self.situation.has_file(way.state.glob, way)
            return f"{way.state.glob} exists" if exists else None
        return "the session started"

    def _match(self, lane: str, query: Query, *, judged: bool = False) -> None:
        offers, checks = self._scan(lane, query)
        self.delivery.offer(offers, judged_on=query.text if judged else None)
        self.delivery.offer_checks(checks)

    def _scan(self, lane: str, query: Query) -> tuple[list[Offer], list[CheckOffer]]:
        decision = self._scanner.scan(query, self.situation, everyone=False)
        in_play = self._scanner.lineup(self.situation).by_id
        self._conversation.advance("scans")
        self._conversation.log("scan", lane=lane, tier=decision.tier)
        seen = {"lane": lane, **dict(_inputs(query, decision))}
        offers = []
        for candidate in decision.candidates:
            if candidate.channel:
                evidence = {**_numbers(candidate), **seen}
                offers.append(Offer(in_play[candidate.way], candidate.channel, evidence))
            elif kind := _SHORTFALLS.get(candidate.outcome):
                self._conversation.log(kind, candidate.way, **_numbers(candidate), **seen)
        checks = [CheckOffer(in_play[way], match, seen) for way, match in decision.checks.items()]
        return offers, checks


def _inputs(query: Query, decision: Decision) -> Iterator[tuple[str, str]]:
    """Named as in a labelled turn, so that an event can be made into one."""
    texts = {
        {"bash": "command", "file": "path"}.get(query.kind, "prompt"): query.text,
        **({"prompt": query.description} if query.kind == "bash" else {}),
        "response": query.context,
        "surface": decision.surface,
    }
    return ((name, clip(text, _LOGGED_CHARS_AT_EACH_END)) for name, text in texts.items() if text)


def _numbers(candidate: Candidate) -> Mapping[str, Any]:
    fields = {**candidate.as_json(), "matched": candidate.matched and candidate.matched[:200]}
    named_elsewhere = ("way", "source", "outcome", "channel")
    return {k: v for k, v in fields.items() if k not in named_elsewhere and v not in (None, [])}
