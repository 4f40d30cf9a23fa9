"""`action: pause`: refusing a tool call once, so that guidance comes before it and not after."""

import json
from collections.abc import Iterator
from dataclasses import astuple

from ways_runtime.delivery.notices import notice_of
from ways_runtime.delivery.offers import Findings, Offer, inputs, queries_of_call
from ways_runtime.delivery.render import SEPARATOR, render
from ways_runtime.delivery.scripts import Scripts
from ways_runtime.hosts.event import Command, Edit, Event, Result, ToolCall
from ways_runtime.matching.query import Situation
from ways_runtime.matching.triggers import find_hits
from ways_runtime.store.conversation import Conversation, Marker, Output, opening_of
from ways_runtime.store.messages import digest
from ways_runtime.text.safe import SizeLimit, utf16_units
from ways_runtime.workspace import Workspace, is_trusted

_NOTICE = (
    "This call has not run. It was paused so that you could read the guidance below first. "
    "If it is still right, make the same call again, and it will not be paused."
)
# No rewind or dropped reply may erase a pause's marker, or the call would be refused for ever.
_BEFORE_THE_TRANSCRIPT = -1
_SCANS_TO_TRY_AGAIN = 3


class Pausing:
    def __init__(self, workspace: Workspace, conversation: Conversation, event: Event) -> None:
        self._workspace = workspace
        self._conversation = conversation
        self._event = event
        self._situation = Situation(conversation.state.scope, workspace.project)
        self._call = ""
        self._refused: dict[str, Marker] = {}
        call = event.tool_call
        if call and workspace.settings.pause and workspace.scanner.may_pause:
            self._call = _identity(call)
            for key, marker in conversation.markers("pause").items():
                if key.startswith(self._call):
                    self._refused[key.partition(" ")[2]] = marker

    def due(self) -> list[Offer]:
        if not self._call or isinstance(self._event.action, Result):
            return []
        workspace = self._workspace
        offers = {(offer.way.id, offer.channel == "check"): offer for offer in self._hits()}
        return [
            offer
            for offer in offers.values()
            if offer.way.id not in self._refused
            if is_trusted(offer.way.root, workspace)
        ]

    def without_repeats(self, found: Findings) -> Findings:
        """Leave out the ways that paused this call, since they have only just been read."""
        since = self._conversation.state.scans - _SCANS_TO_TRY_AGAIN
        lately = {way for way, marker in self._refused.items() if marker.scan >= since}
        return found.without(lambda way: way.id in lately)

    def refusal(self, offers: list[Offer], scripts: Scripts, limit: SizeLimit) -> Output:
        """The reason to refuse the call with, in which the offers have equal shares."""
        conversation = self._conversation
        units = (limit.units - len(_NOTICE)) // len(offers) - len(SEPARATOR)
        share = SizeLimit(units, limit.encoding)
        macros = scripts.macros([offer.way for offer in offers if offer.channel != "check"])
        texts = [_NOTICE]
        for offer in offers:
            way, macro = offer.way, macros.get(offer.way.id)
            if offer.channel == "check" and way.check:
                body = SEPARATOR.join(filter(None, (way.check.anchor, way.check.text)))
                text = render(body, way.source.parent, share)
            else:
                said = macro.text if macro else ""
                text = render(way.body, way.source, share, said, macro_first=way.macro == "prepend")
                position = (conversation.note_context().used, conversation.state.scans)
                opening = opening_of(text, has_macro=bool(macro))
                marker = Marker(*position, 1, opening, "", conversation.transcript.size)
                conversation.mark("way", way.id, marker)
            paused = Marker(0, conversation.state.scans, 1, arrived_offset=_BEFORE_THE_TRANSCRIPT)
            conversation.mark("pause", f"{self._call} {way.id}", paused)
            kind = "check_fired" if offer.channel == "check" else "way_fired"
            offer.log(kind, conversation, paused=True, characters=utf16_units(text))
            texts.append(text)
        ids = list(dict.fromkeys(offer.way.id for offer in offers))
        notice = (
            notice_of(ids, verb="paused a call for") if self._workspace.settings.notices else ""
        )
        return Output(SEPARATOR.join(texts), True, bool(macros), notice)

    def _hits(self) -> Iterator[Offer]:
        workspace = self._workspace
        in_play = workspace.scanner.in_play(self._situation)
        for query in queries_of_call(self._event, in_play):
            hits = find_hits(query, in_play, workspace.project, by_pattern=False)
            seen = {"lane": query.surface, **inputs(query, "", workspace.settings)}
            for index, hit in hits.ways.items():
                if in_play.ways[index].triggers.pauses:
                    yield Offer(in_play.ways[index], hit.channel, seen)
            for index in sorted(hits.checks):
                way = in_play.ways[index]
                asks = in_play.triggers(index, of_checks=True).pauses
                if asks and workspace.scanner.check_applies(way, self._situation):
                    yield Offer(way, "check", seen)


def _identity(call: ToolCall) -> str:
    """What stays the same in a second try, which may change a description or the text to write."""
    if isinstance(call, Command):
        return digest(" ".join(call.line.split()))
    if isinstance(call, Edit):
        return digest("\n".join(change.path for change in call.changes))
    return digest(json.dumps(astuple(call), sort_keys=True))
