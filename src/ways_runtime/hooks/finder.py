"""Finding the ways to offer for each kind of input.

The event log names that kind under the key `lane`, which is part of the released format.
"""

from dataclasses import replace

from ways_runtime.delivery.offer import CheckOffer, Findings, Offer, Recipient
from ways_runtime.delivery.refire import is_due
from ways_runtime.delivery.scripts import Scripts
from ways_runtime.hooks.evidence import inputs, numbers
from ways_runtime.hooks.queries import queries_of_call
from ways_runtime.hosts.event import Command
from ways_runtime.library.way import Way
from ways_runtime.scan.query import Query
from ways_runtime.scan.situation import Situation
from ways_runtime.session.holds import Hold

_SHORTFALLS = {"keyword-gated": "way_keyword_gated", "near-miss": "way_nearmiss"}


class Finder:
    def __init__(self, recipient: Recipient) -> None:
        self._recipient = recipient
        self._conversation = recipient.conversation
        self._scanner = recipient.workspace.scanner
        self._markers = self._conversation.markers()
        self._situation = Situation(
            scope=self._conversation.state.scope,
            project=recipient.workspace.project,
            shown=frozenset(self._markers),
        )

    def for_prompt(self, text: str, response: str) -> Findings:
        return self._scan("prompt", Query("prompt", text, response), self._situation, text)

    def for_queued(self, text: str) -> Findings:
        return self._scan("queued", Query("prompt", text), self._situation, text)

    def for_call(self) -> Findings:
        recipient, prose = self._recipient, ""
        if isinstance(recipient.event.tool_call, Command) and self._scanner.settings.bash_semantic:
            prose = recipient.transcript.prose_since_human_turn()
        found = Findings()
        in_play = self._scanner.in_play(self._situation)
        for query in queries_of_call(recipient.event, in_play, prose):
            found += self._scan(query.surface, query, self._situation)
        return found

    def for_task(self, text: str, scope: str) -> Findings:
        """The agent that this is for does not exist yet, so it has been shown nothing."""
        situation = replace(self._situation, scope=scope, shown=frozenset())
        return self._scan("task", Query("task", text), situation)

    def held(self, hold: Hold) -> Findings:
        in_play = self._scanner.in_play(replace(self._situation, scope=hold.scope)).by_id
        return Findings(
            tuple(
                Offer(in_play[way], evidence["trigger_channel"], evidence)
                for way, evidence in hold.fires.items()
                if way in in_play
            )
        )

    def core(self) -> Findings:
        core = self._recipient.workspace.library.core
        if not core or not self._situation.meets(core.triggers, core):
            return Findings()
        evidence = {"lane": "state", "condition": "the session started"}
        return Findings((Offer(core, "state", evidence),))

    def for_state(self) -> Findings:
        in_play = self._scanner.in_play(self._situation)
        offers = []
        for index in in_play.with_state:
            way = in_play.ways[index]
            condition = self._condition_met(way)
            if condition:
                offers.append(Offer(way, "state", {"lane": "state", "condition": condition}))
        return Findings(tuple(offers))

    def for_result(self, tool: str, payload: bytes, scripts: Scripts) -> Findings:
        """A postcheck is not run while its way could not be shown anyway."""
        due = [
            way
            for way in self._scanner.in_play(self._situation).with_postcheck
            if is_due(Offer(way, "postcheck"), self._markers.get(way.id), self._recipient)
        ]
        evidence = {"lane": "post-tool", "tool": tool}
        asking = scripts.postchecks(due, payload)
        return Findings(tuple(Offer(way, "postcheck", evidence) for way in asking))

    def encoder_faults(self) -> Findings:
        return Findings(faults=self._scanner.warm_up(lambda: False).faults)

    def _condition_met(self, way: Way) -> str | None:
        """The condition in words, if it holds."""
        assert way.state
        percent, glob = way.state.percent, way.state.glob
        if percent is not None:
            used = self._recipient.context.percent_used
            if used < percent:
                return None
            return f"the context is {used:.0f}% full, and its threshold is {percent:g}%"
        if glob is None:
            return "the session started"
        if self._situation.has_file(glob, way):
            return f"{glob} exists"
        return None

    def _scan(
        self, kind: str, query: Query, situation: Situation, judged_on: str | None = None
    ) -> Findings:
        decision = self._scanner.scan(query, situation, everyone=False)
        ways = self._scanner.by_id
        if query.surface != "tool":
            self._conversation.advance("scans")
        texts = inputs(query, decision.surface, self._scanner.settings)
        seen = {"lane": kind, **texts}
        # Even a prompt that came near no way is kept, since `ways teach --last` is for just those.
        said = {}
        if query.surface == "prompt":
            said = {key: seen.get(key) for key in ("prompt", "response")}
        self._conversation.log("scan", lane=kind, tier=decision.tier, **said)
        offers = []
        for candidate in decision.candidates:
            evidence = {**numbers(candidate, texts), **seen}
            if candidate.channel:
                offers.append(Offer(ways[candidate.way], candidate.channel, evidence, judged_on))
            elif candidate.outcome in _SHORTFALLS:
                self._conversation.log(_SHORTFALLS[candidate.outcome], candidate.way, **evidence)
        checks = [CheckOffer(ways[way], match, seen) for way, match in decision.checks.items()]
        return Findings(tuple(offers), tuple(checks), decision.faults)
