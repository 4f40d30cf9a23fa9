"""The judge as a chooser: asked in the background about the closest ways that did not fire.

Its answer waits in the resident's memory for the agent's next tool call, so nobody waits for it.
"""

import threading
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ways_runtime.delivery.call import Call
from ways_runtime.delivery.judge import Judge, JudgeError, question, read_answer
from ways_runtime.delivery.offers import Findings, Offer, inputs
from ways_runtime.delivery.relevance import (
    MOST_CANDIDATES,
    configured_judge,
    current_cooldown,
    note_failure,
    note_success,
)
from ways_runtime.library.way import Way
from ways_runtime.limits import CHOOSING_SECONDS
from ways_runtime.matching.decision import Decision
from ways_runtime.matching.query import Query
from ways_runtime.store.conversation import Conversation
from ways_runtime.workspace import Workspace

CHANNEL = "judge"
# Adding a way takes more confidence than letting one pass.
_CHOICE_PROBABILITY = 0.7
_CONVERSATIONS_KEPT = 64


@dataclass
class _Request:
    turn: int
    prompt: str
    ways: Sequence[Way]
    verdicts: dict[str, float] = field(default_factory=dict)
    failure: JudgeError | None = None
    milliseconds: int | None = None
    """None until it has ended."""

    def send(self, judge: Judge) -> None:
        started = time.monotonic()
        try:
            answer = judge.ask(question(self.prompt, self.ways), CHOOSING_SECONDS)
            self.verdicts = read_answer(answer, [way.id for way in self.ways])
        except JudgeError as error:
            self.failure = error
        self.milliseconds = round(1000 * (time.monotonic() - started))


# By session and agent, the request for the latest prompt.
_requests: dict[tuple[str, str], _Request] = {}


class Chooser:
    """For one hook call."""

    def __init__(self, workspace: Workspace, conversation: Conversation, call: Call) -> None:
        self._workspace = workspace
        self._conversation = conversation
        self._call = call
        self._who = (conversation.session, conversation.agent)

    @cached_property
    def _judge(self) -> Judge | None:
        return configured_judge(self._workspace, self._call.environment)

    @property
    def is_on(self) -> bool:
        workspace = self._workspace
        # A process that answers one call would be gone before the answer came.
        if not (self._call.is_to_resident and workspace.settings.gate_choose and self._judge):
            return False
        return not current_cooldown(self._conversation.database, workspace)

    def ask(self, prompt: str, decision: Decision, shown: Collection[str]) -> None:
        assert self._judge
        by_id = self._workspace.scanner.by_id
        closest = [
            by_id[candidate.way]
            for candidate in decision.candidates
            if candidate.probability is not None and candidate.lines is None
            if candidate.outcome not in ("fired", "displaced") and candidate.way not in shown
        ]
        if closest:
            if len(_requests) >= _CONVERSATIONS_KEPT:
                _requests.clear()
            request = _Request(self._conversation.state.turn, prompt, closest[:MOST_CANDIDATES])
            _requests[self._who] = request
            threading.Thread(target=request.send, args=[self._judge], daemon=True).start()

    def chosen(self) -> Findings:
        """What the judge has added to this turn, if it has answered by now."""
        request, conversation = _requests.get(self._who), self._conversation
        if not request or request.milliseconds is None or not _requests.pop(self._who, None):
            return Findings()
        settings, judge = self._workspace.settings, self._judge
        if request.turn != conversation.state.turn or judge is None:
            return Findings()
        ids = [way.id for way in request.ways]
        asked = {"engine": settings.gate_engine, "model": judge.model, "ways": ids}
        conversation.log("judge_call", **asked, ms=request.milliseconds)
        if request.failure:
            conversation.log("gate_fallback", reason=str(request.failure), ways=ids)
            note_failure(conversation, self._workspace, request.failure)
            return Findings()
        note_success(conversation, self._workspace)
        evidence = {"lane": "second-look", **inputs(Query("prompt", request.prompt), "", settings)}
        offers = [
            Offer(way, CHANNEL, evidence)
            for way in request.ways
            if request.verdicts[way.id] >= _CHOICE_PROBABILITY
        ]
        for offer in offers:
            verdict = {"p_yes": request.verdicts[offer.way.id], "relevant": True}
            offer.log("way_judged", conversation, **verdict, mode=settings.gate_mode)
        return Findings(tuple(offers) if settings.gate_mode == "enforce" else ())
