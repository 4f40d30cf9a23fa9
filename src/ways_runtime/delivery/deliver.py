"""One hook call's offers, on their way to the agent.

In order: refire, the judge, macros, and then, under the store's lock, refire again, the
budget and the record. Only what reaches the agent is recorded as fired.
"""

from collections.abc import Sequence
from itertools import groupby

from ways_runtime.delivery.offers import CheckOffer, Findings, Offer
from ways_runtime.delivery.relevance import RelevanceScreen
from ways_runtime.delivery.render import SEPARATOR, Budget, render, text_of
from ways_runtime.delivery.scripts import MacroRun, Scripts
from ways_runtime.hosts.host import Host
from ways_runtime.matching.decide import check_distance, check_score, needs_anchor
from ways_runtime.settings import Settings
from ways_runtime.store.conversation import Conversation, Marker, Output, opening_of
from ways_runtime.text.safe import utf16_units


class Delivery:
    def __init__(
        self, conversation: Conversation, host: Host, settings: Settings, call: str
    ) -> None:
        """`call` is the id of the tool call that the guidance goes ahead of, if there is one."""
        self._conversation = conversation
        self._host = host
        self._settings = settings
        self._call = call
        self._markers = conversation.markers()
        self._budget = Budget(host.limit)
        self._offers: dict[str, Offer] = {}
        self._checks: Sequence[CheckOffer] = ()
        self._macros: dict[str, MacroRun] = {}

    def prepare(self, found: Findings, screen: RelevanceScreen, scripts: Scripts) -> None:
        """Do all that is slow, so that `claim` holds the store's lock only briefly."""
        for prompt, offers in groupby(found.offers, key=lambda offer: offer.judged_on):
            due = [o for o in offers if o.way.id not in self._offers and self._is_due(o)]
            if prompt is not None:
                due = screen.passed(due, prompt)
            self._offers |= {offer.way.id: offer for offer in due}
        self._checks = found.checks
        ways = {offer.way.id: offer.way for offer in self._offers.values()}
        ways |= {c.way.id: c.way for c in self._checks if c.way.id not in self._markers}
        self._macros = scripts.macros(list(ways.values()))
        if self._offers or self._checks:
            self._conversation.note_context()

    def claim(self) -> Output:
        """Spend the budget. Markers are read again, as a parallel call may have been quicker."""
        if not self._offers and not self._checks:
            return Output("")
        self._markers = self._conversation.markers()
        for offer in self._offers.values():
            if self._is_due(offer):
                self._show(offer)
        earlier = self._conversation.markers("check") if self._checks else {}
        for check in self._checks:
            self._show_check(check, earlier[check.way.id].fires if check.way.id in earlier else 0)
        return Output(self._budget.text, has_macros=bool(self._macros))

    def _is_due(self, offer: Offer) -> bool:
        due = is_due(offer, self._markers.get(offer.way.id), self._conversation, self._settings)
        # A state holds on every prompt, so its suppressions would only flood the log.
        if not due and offer.channel != "state":
            offer.log("way_suppressed", self._conversation, reason="refire")
        return due

    def _show(self, offer: Offer) -> None:
        way, macro = offer.way, self._macros.get(offer.way.id)
        said = macro.text if macro else ""
        host = self._host
        text = render(
            text_of(way, host), way.source, host.limit, said, macro_first=way.macro == "prepend"
        )
        parents = offer.evidence.get("boosted_by")
        if parents and not any(parent in self._markers for parent in parents):
            reason = "parent-not-shown"
        elif not text:
            reason = "empty"
        elif not self._budget.take(text):
            reason = "budget"
        else:
            before = self._markers.get(way.id)
            self._markers[way.id] = self._marker(text, before.fires if before else 0)
            self._conversation.mark("way", way.id, self._markers[way.id])
            offer.log(
                "way_redisclosed" if before else "way_fired",
                self._conversation,
                characters=utf16_units(text),
                context_used=self._conversation.note_context().used,
                macro=macro and macro.result,
            )
            return
        offer.log("way_suppressed", self._conversation, reason=reason, macro=macro and macro.result)

    def _show_check(self, offer: CheckOffer, earlier_fires: int) -> None:
        way, check, marker = offer.way, offer.way.check, self._markers.get(offer.way.id)
        assert check
        if marker:
            since = max(self._conversation.state.scans - marker.scan, 0)
        else:
            since = None
        distance = check_distance(since)
        score = check_score(offer.match, distance, earlier_fires)
        if score < check.threshold:
            return
        if marker is None and way.id not in self._offers:
            self._show(Offer(way, "check-pull", {**offer.evidence, "check_match": offer.match}))
        anchor = check.anchor if needs_anchor(distance) else ""
        body = SEPARATOR.join(filter(None, (anchor, check.text)))
        text = render(body, way.source.parent, self._host.limit)
        numbers = {"score": round(score, 4), "match": round(offer.match, 4), "distance": distance}
        as_logged = Offer(way, "check", {**offer.evidence, **numbers})
        if self._budget.take(text):
            self._conversation.mark("check", way.id, self._marker(text, earlier_fires))
            as_logged.log("check_fired", self._conversation, characters=utf16_units(text))
        else:
            as_logged.log("way_suppressed", self._conversation, reason="budget")

    def _marker(self, text: str, earlier_fires: int) -> Marker:
        return Marker(
            tokens=self._conversation.note_context().used,
            scan=self._conversation.state.scans,
            fires=earlier_fires + 1,
            opening=opening_of(text, has_macro=bool(self._macros)),
            call=self._call,
        )


def is_due(
    offer: Offer, marker: Marker | None, conversation: Conversation, settings: Settings
) -> bool:
    """Whether the way may be shown: for the first time, or again after its `refire` share."""
    if marker is None:
        return True
    context = conversation.note_context()
    # No event tells of a subagent's compaction, but nothing else halves its context.
    if conversation.agent and context.used < marker.tokens / 2:
        return True
    if offer.once_a_reset:
        return False
    refire = offer.way.refire
    presets = settings.refire_presets
    fraction = presets[refire] if isinstance(refire, str) else refire
    return context.used - marker.tokens > round(fraction * context.window, 6)
