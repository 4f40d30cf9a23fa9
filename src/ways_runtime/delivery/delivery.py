"""One hook call's offers, on their way to the agent.

In order: refire, the judge, macros, and then, under the store's lock, refire again, the
budget and the record. Only what reaches the agent is recorded as fired.
"""

from itertools import groupby

from ways_runtime.delivery.budget import SEPARATOR, Budget, render
from ways_runtime.delivery.offer import CheckOffer, Findings, Offer, Recipient
from ways_runtime.delivery.pointer import text_of
from ways_runtime.delivery.refire import is_due
from ways_runtime.delivery.relevance import RelevanceScreen
from ways_runtime.delivery.scripts import Scripts
from ways_runtime.matching import checks
from ways_runtime.session.conversation import Marker, Output, opening_of
from ways_runtime.text.safe import utf16_units


class Delivery:
    def __init__(self, recipient: Recipient, found: Findings, scripts: Scripts) -> None:
        """Does all that is slow, so that `claim` holds the store's lock only briefly."""
        self._recipient = recipient
        self._conversation = recipient.conversation
        self._markers = self._conversation.markers()
        self._budget = Budget(recipient.host.room)
        self._checks = found.checks
        self._offers: dict[str, Offer] = {}
        screen = RelevanceScreen(recipient)
        for prompt, offers in groupby(found.offers, key=lambda offer: offer.judged_on):
            due = [o for o in offers if o.way.id not in self._offers and self._is_due(o)]
            if prompt is not None:
                due = screen.passed(due, prompt)
            self._offers |= {offer.way.id: offer for offer in due}

        ways = {offer.way.id: offer.way for offer in self._offers.values()}
        ways |= {c.way.id: c.way for c in self._checks if c.way.id not in self._markers}
        self._macros = scripts.macros(list(ways.values()))
        if self._offers or self._checks:
            _ = recipient.context  # This reads the transcript, once.

    def claim(self) -> Output:
        """Markers are read again, since a parallel call may have shown the same ways."""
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
        due = is_due(offer, self._markers.get(offer.way.id), self._recipient)
        # A state holds on every prompt, so its suppressions would only flood the log.
        if not due and offer.channel != "state":
            self._recipient.log("way_suppressed", offer, reason="refire")
        return due

    def _show(self, offer: Offer) -> None:
        way, macro = offer.way, self._macros.get(offer.way.id)
        said = macro.text if macro else ""
        host = self._recipient.host
        text = render(
            text_of(way, host), way.source, host.room, said, macro_first=way.macro == "prepend"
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
            self._recipient.log(
                "way_redisclosed" if before else "way_fired",
                offer,
                characters=utf16_units(text),
                context_used=self._recipient.context.used,
                macro=macro and macro.result,
            )
            return
        self._recipient.log("way_suppressed", offer, reason=reason, macro=macro and macro.result)

    def _show_check(self, offer: CheckOffer, earlier_fires: int) -> None:
        way, check, marker = offer.way, offer.way.check, self._markers.get(offer.way.id)
        assert check
        if marker:
            since = max(self._conversation.state.scans - marker.scan, 0)
        else:
            since = None
        distance = checks.distance(since)
        score = checks.check_score(offer.match, distance, earlier_fires)
        if score < check.threshold:
            return
        if marker is None and way.id not in self._offers:
            self._show(Offer(way, "check-pull", {**offer.evidence, "check_match": offer.match}))
        anchor = check.anchor if checks.needs_anchor(distance) else ""
        body = SEPARATOR.join(filter(None, (anchor, check.text)))
        text = render(body, way.source.parent, self._recipient.host.room)
        numbers = {"score": round(score, 4), "match": round(offer.match, 4), "distance": distance}
        as_logged = Offer(way, "check", {**offer.evidence, **numbers})
        if self._budget.take(text):
            self._conversation.mark("check", way.id, self._marker(text, earlier_fires))
            self._recipient.log("check_fired", as_logged, characters=utf16_units(text))
        else:
            self._recipient.log("way_suppressed", as_logged, reason="budget")

    def _marker(self, text: str, earlier_fires: int) -> Marker:
        return Marker(
            tokens=self._recipient.context.used,
            scan=self._conversation.state.scans,
            fires=earlier_fires + 1,
            opening=opening_of(text, has_macro=bool(self._macros)),
            call=self._recipient.event.call,
        )
