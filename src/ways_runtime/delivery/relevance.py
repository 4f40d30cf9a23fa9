"""The judge: a model may veto ways before they are shown. Any failure vetoes none."""

import os
import sqlite3
import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ways_runtime.delivery.call import Call
from ways_runtime.delivery.engines import OWN_CLIENT, ClientJudge, HostedJudge
from ways_runtime.delivery.judge import Judge, JudgeError, question, read_answer
from ways_runtime.delivery.offers import Offer
from ways_runtime.files import read_text
from ways_runtime.problems import Problems
from ways_runtime.store.conversation import Conversation
from ways_runtime.workspace import Workspace

MOST_CANDIDATES = 8
PASS_PROBABILITY = 0.3


def configured_judge(workspace: Workspace, environment: Mapping[str, str]) -> Judge | None:
    """Only a key file, or naming the user's own client, turns the judge on.

    A key in the environment may be meant for other uses.
    """
    settings = workspace.settings
    if settings.gate_mode == "off":
        return None
    if settings.gate_engine == OWN_CLIENT:
        return ClientJudge.of(settings, environment)
    # Most people have no folder of keys, and this is asked on each prompt.
    if not os.access(workspace.places.keys, os.F_OK):
        return None
    key_file = workspace.places.key_file(settings.gate_engine)
    if not key_file.is_file():
        return None
    # A local server needs no key, but the clients refuse an empty one.
    return HostedJudge.of(settings, (read_text(key_file, Problems()) or "").strip() or "none")


class RelevanceScreen:
    """For one hook call, which asks a judge that has failed no more."""

    def __init__(self, workspace: Workspace, conversation: Conversation, call: Call) -> None:
        self._workspace = workspace
        self._conversation = conversation
        self._call = call
        self._judge_failed = False

    def preload(self) -> None:
        judge = configured_judge(self._workspace, self._call.environment)
        if judge and not self._call.is_rehearsal:
            judge.preload()

    def passed(self, offers: Sequence[Offer], prompt: str) -> list[Offer]:
        judged = [o for o in offers if not (o.way.triggers.strict and o.channel == "keyword")]
        judged = judged[:MOST_CANDIDATES]
        if not judged or self._call.is_rehearsal:
            return list(offers)
        judge = configured_judge(self._workspace, self._call.environment)
        if judge is None:
            return list(offers)
        mode = self._workspace.settings.gate_mode
        verdicts = self._verdicts(judge, judged, prompt)
        if not verdicts:
            return list(offers)
        blocked = set()
        for offer in judged:
            p_yes = verdicts[offer.way.id]
            passed = p_yes >= PASS_PROBABILITY
            offer.log("way_judged", self._conversation, p_yes=p_yes, relevant=passed, mode=mode)
            if not passed and mode == "enforce":
                blocked.add(offer.way.id)
                offer.log("way_suppressed", self._conversation, reason="judge")
        return [offer for offer in offers if offer.way.id not in blocked]

    def _verdicts(self, judge: Judge, offers: Sequence[Offer], prompt: str) -> dict[str, float]:
        conversation, engine = self._conversation, self._workspace.settings.gate_engine
        ways = [offer.way for offer in offers]
        ids = [way.id for way in ways]
        cooldown = current_cooldown(conversation.database, self._workspace)
        if cooldown:
            conversation.log("gate_fallback", reason=f"paused after {cooldown.reason}", ways=ids)
            return {}
        if self._judge_failed:
            conversation.log("gate_fallback", reason="the judge had just failed", ways=ids)
            return {}
        started, verdicts, failure = time.monotonic(), {}, None
        try:
            seconds = min(judge.veto_seconds, self._call.seconds_left)
            verdicts = read_answer(judge.ask(question(prompt, ways), seconds), ids)
        except JudgeError as error:
            failure = error
        milliseconds = round(1000 * (time.monotonic() - started))
        conversation.log("judge_call", engine=engine, model=judge.model, ways=ids, ms=milliseconds)
        if failure:
            self._judge_failed = True
            conversation.log("gate_fallback", reason=str(failure), ways=ids)
            note_failure(conversation, self._workspace, failure)
        else:
            note_success(conversation, self._workspace)
        return verdicts


_SECONDS_AFTER_STATUS = {401: 900, 402: 900, 403: 900, 429: 60}
_FAILURES_IN_A_ROW = 3
_SECONDS_AFTER_FAILURES = 300
_LONGEST_SECONDS = 24 * 60 * 60


class Cooldown(NamedTuple):
    """A time for which a failing judge is left alone, so that not every prompt waits for it."""

    until: float
    reason: str


def current_cooldown(database: sqlite3.Connection, workspace: Workspace) -> Cooldown | None:
    row = _record(database, workspace)
    if row is None or row["until"] <= time.time():
        return None
    return Cooldown(row["until"], row["reason"] or f"HTTP {row['status']}")


def note_success(conversation: Conversation, workspace: Workspace) -> None:
    conversation.write("DELETE FROM pauses WHERE engine = ?", [workspace.settings.gate_engine])


def note_failure(conversation: Conversation, workspace: Workspace, failure: JudgeError) -> None:
    if not failure.is_lasting:
        return
    earlier = _record(conversation.database, workspace)
    failures = 1 + (earlier["failures"] if earlier else 0)
    reason, seconds = str(failure), _SECONDS_AFTER_STATUS.get(failure.status or 0, 0.0)
    if not seconds and failures >= _FAILURES_IN_A_ROW:
        reason, seconds = f"{failures} failures in a row ({failure})", _SECONDS_AFTER_FAILURES
    if failure.retry_after is not None:
        seconds = min(failure.retry_after, _LONGEST_SECONDS)
    now = time.time()
    conversation.write(
        "REPLACE INTO pauses (engine, at, until, status, failures, reason) VALUES (?,?,?,?,?,?)",
        [workspace.settings.gate_engine, now, now + seconds, failure.status, failures, reason],
    )


def _record(database: sqlite3.Connection, workspace: Workspace) -> sqlite3.Row | None:
    """The judge's failures since the file that turns it on was saved."""
    engine = workspace.settings.gate_engine
    places = workspace.places
    saved = (
        (places.config_file if engine == OWN_CLIENT else places.key_file(engine)).stat().st_mtime
    )
    query = "SELECT * FROM pauses WHERE engine = ? AND at > ?"
    row: sqlite3.Row | None = database.execute(query, [engine, saved]).fetchone()
    return row
