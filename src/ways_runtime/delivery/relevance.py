"""The judge: a model may veto ways before they are shown. Any failure vetoes none."""

import os
import time
from collections.abc import Sequence

from ways_runtime.delivery import judge_pauses
from ways_runtime.delivery.judge import Judge
from ways_runtime.delivery.offer import Offer, Recipient
from ways_runtime.delivery.question import JudgeError, question, read_answer
from ways_runtime.files import read_text
from ways_runtime.problems import Problems
from ways_runtime.scan.workspace import Workspace

MOST_CANDIDATES = 8
PASS_PROBABILITY = 0.3


def configured_judge(workspace: Workspace) -> Judge | None:
    """Only a key file turns the judge on. A key in the environment may be meant for other uses."""
    settings = workspace.settings
    # Most people have no folder of keys, and this is asked twice on each prompt.
    if settings.gate_mode == "off" or not os.access(workspace.places.keys, os.F_OK):
        return None
    key_file = workspace.places.key_file(settings.gate_engine)
    if not key_file.is_file():
        return None
    # A local server needs no key, but the clients refuse an empty one.
    return Judge.of(settings, (read_text(key_file, Problems()) or "").strip() or "none")


class RelevanceScreen:
    """For one hook call, which asks a judge that has failed no more."""

    def __init__(self, recipient: Recipient) -> None:
        self._recipient = recipient
        self._judge_failed = False

    def passed(self, offers: Sequence[Offer], prompt: str) -> list[Offer]:
        recipient = self._recipient
        judged = [o for o in offers if not (o.way.triggers.strict and o.channel == "keyword")]
        judged = judged[:MOST_CANDIDATES]
        if not judged or recipient.rehearsal:
            return list(offers)
        judge = configured_judge(recipient.workspace)
        if judge is None:
            return list(offers)
        mode = recipient.workspace.settings.gate_mode
        verdicts = self._verdicts(judge, judged, prompt)
        if not verdicts:
            return list(offers)
        blocked = set()
        for offer in judged:
            p_yes = verdicts[offer.way.id]
            passed = p_yes >= PASS_PROBABILITY
            recipient.log("way_judged", offer, p_yes=p_yes, relevant=passed, mode=mode)
            if not passed and mode == "enforce":
                blocked.add(offer.way.id)
                recipient.log("way_suppressed", offer, reason="judge")
        return [offer for offer in offers if offer.way.id not in blocked]

    def _verdicts(self, judge: Judge, offers: Sequence[Offer], prompt: str) -> dict[str, float]:
        recipient = self._recipient
        conversation, engine = recipient.conversation, recipient.workspace.settings.gate_engine
        ways = [offer.way for offer in offers]
        ids = [way.id for way in ways]
        pause = judge_pauses.current_pause(conversation.database, recipient.workspace)
        if pause:
            conversation.log("gate_fallback", reason=f"paused after {pause.reason}", ways=ids)
            return {}
        if self._judge_failed:
            conversation.log("gate_fallback", reason="the judge had just failed", ways=ids)
            return {}
        started, verdicts, failure = time.monotonic(), {}, None
        try:
            verdicts = read_answer(judge.ask(question(prompt, ways), recipient.seconds_left), ids)
        except JudgeError as error:
            failure = error
        milliseconds = round(1000 * (time.monotonic() - started))
        conversation.log("judge_call", engine=engine, model=judge.model, ways=ids, ms=milliseconds)
        if failure:
            self._judge_failed = True
            conversation.log("gate_fallback", reason=str(failure), ways=ids)
            judge_pauses.note_failure(conversation, recipient.workspace, failure)
        else:
            judge_pauses.note_success(conversation, recipient.workspace)
        return verdicts
