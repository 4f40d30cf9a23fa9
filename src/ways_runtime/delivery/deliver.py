"""One hook call's offers, on their way to the agent.

In order: refire, the judge, macros, and then, under the store's lock, refire again, the
budget, pointers and the record. Only what reaches the agent is recorded as fired.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby

from ways_runtime.delivery.client_view import ClientView
from ways_runtime.delivery.notices import notice_of
from ways_runtime.delivery.offers import CheckOffer, Findings, Offer
from ways_runtime.delivery.relevance import RelevanceScreen
from ways_runtime.delivery.render import SEPARATOR, Budget, pointer_to_file, render
from ways_runtime.delivery.scripts import MacroRun, Scripts
from ways_runtime.library.way import Way
from ways_runtime.matching.decide import check_distance, check_score, needs_anchor
from ways_runtime.settings import CORE_ID, Settings
from ways_runtime.store.conversation import Conversation, Marker, Output, opening_of
from ways_runtime.text.safe import utf16_units
from ways_runtime.workspace import Workspace


class Delivery:
    def __init__(
        self, conversation: Conversation, view: ClientView, workspace: Workspace, call: str
    ) -> None:
        """`call` is the id of the tool call that the guidance goes ahead of, if there is one."""
        self._conversation = conversation
        self._view = view
        self._limit = view.host.limit
        self._settings = workspace.settings
        self._project = workspace.project.top
        self._call = call
        self._markers = conversation.markers()
        self._budget = Budget(view.host.limit)
        self._offers: dict[str, Offer] = {}
        self._checks: Sequence[CheckOffer] = ()
        self._macros: dict[str, MacroRun] = {}
        self._pointers: dict[str, Offer] = {}
        self._shown: list[str] = []
        self._pointed: list[str] = []

    def prepare(self, found: Findings, screen: RelevanceScreen, scripts: Scripts) -> None:
        """Do all that is slow, so that `claim` holds the store's lock only briefly."""
        self._pointers = {offer.way.id: offer for offer in found.offers if offer.pointer}
        whole = (offer for offer in found.offers if not offer.pointer)
        for prompt, offers in groupby(whole, key=lambda offer: offer.judged_on):
            due = [o for o in offers if o.way.id not in self._offers and self._is_due(o)]
            if prompt is not None:
                due = screen.passed(due, prompt)
            self._offers |= {offer.way.id: offer for offer in due}
        self._checks = found.checks
        ways = {offer.way.id: offer.way for offer in self._offers.values()}
        ways |= {c.way.id: c.way for c in self._checks if c.way.id not in self._markers}
        self._macros = scripts.macros(list(ways.values()))
        if self._offers or self._checks or self._pointers:
            self._conversation.note_context()

    def claim(self) -> Output:
        """Spend the budget. Markers are read again, as a parallel call may have been quicker."""
        if not (self._offers or self._checks or self._pointers):
            return Output("")
        self._markers = self._conversation.markers()
        offers = list(self._offers.values())
        parents = {parent for offer in offers for parent in offer.evidence.get("boosted_by", ())}
        for place, offer in sorted(enumerate(offers), key=lambda o: _claim_order(o[1], parents)):
            if self._is_due(offer):
                self._show(offer, place)
        earlier = self._conversation.markers("check") if self._checks else {}
        for check in self._checks:
            self._show_check(check, earlier[check.way.id].fires if check.way.id in earlier else 0)
        for offer in self._pointers.values():
            self._point(offer)
        notice = notice_of(self._shown, self._pointed) if self._settings.notices else ""
        return Output(self._budget.text, has_macros=bool(self._macros), notice=notice)

    def _is_due(self, offer: Offer) -> bool:
        due = is_due(offer, self._markers.get(offer.way.id), self._conversation, self._settings)
        # A state holds on every prompt, so its suppressions would only flood the log.
        if not due and offer.channel != "state":
            offer.log("way_suppressed", self._conversation, reason="refire")
        return due

    def _show(self, offer: Offer, place: float = math.inf) -> None:
        way, macro = offer.way, self._macros.get(offer.way.id)
        said = macro.text if macro else ""
        body = self._view.text_of(way)
        text = render(body, way.source, self._limit, said, macro_first=way.macro == "prepend")
        parents = offer.evidence.get("boosted_by")
        if parents and not any(parent in self._markers for parent in parents):
            reason = "parent-not-shown"
        elif not text:
            reason = "empty"
        elif not self._budget.take(text, place):
            reason = "budget"
            self._put_off(offer)
        else:
            self._shown.append(way.id)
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

    def _put_off(self, offer: Offer) -> None:
        """It did not fit, so it comes at the next chance. Until then a pointer may stand in."""
        if offer.way.id != CORE_ID:
            self._conversation.mark("owed", offer.way.id, Marker(0, 0, 0, offer.channel, "", -1))
        line = "" if offer.way.skill else pointer_to_file(offer.way, self._project)
        if line:
            self._pointers.setdefault(offer.way.id, replace(offer, pointer=line))

    def _point(self, offer: Offer) -> None:
        """Unless the agent has had the text, or a pointer to it, inside its refire window."""
        conversation, way, line = self._conversation, offer.way.id, offer.pointer
        pointed = self._pointer_markers.get(way)
        had = (self._markers.get(way), pointed)
        if not all(is_due(offer, marker, conversation, self._settings) for marker in had):
            return
        if self._budget.take_pointer(line):
            self._pointed.append(way)
            conversation.mark("pointer", way, self._marker(line, pointed.fires if pointed else 0))
            offer.log("way_pointed", conversation, characters=utf16_units(line))
        else:
            offer.log("way_suppressed", conversation, reason="budget")

    @cached_property
    def _pointer_markers(self) -> dict[str, Marker]:
        """First read under the store's lock."""
        return self._conversation.markers("pointer")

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
        text = render(body, way.source.parent, self._limit)
        numbers = {"score": round(score, 4), "match": round(offer.match, 4), "distance": distance}
        as_logged = Offer(way, "check", {**offer.evidence, **numbers})
        if self._budget.take(text):
            self._conversation.mark("check", way.id, self._marker(text, earlier_fires))
            self._shown.append(f"{way.id} (check)")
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


def _claim_order(offer: Offer, parents: Collection[str]) -> int:
    """Who gets room first: the team before the bundle, and what was asked for before the rest."""
    if offer.way.id == CORE_ID or offer.way.id in parents:
        return 0
    if offer.channel == "state":
        return 3
    return 2 if offer.way.is_bundled else 1


def is_due(
    offer: Offer, marker: Marker | None, conversation: Conversation, settings: Settings
) -> bool:
    """Whether the way may be shown: for the first time, or again after its `refire` share.

    One that sets no `refire` waits twice as long each time that it returns.
    """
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
    if not offer.way.sets_refire and refire == Way.refire:
        fraction *= 2 ** (marker.fires - 1)
    return context.used - marker.tokens > round(fraction * context.window, 6)
