"""Correcting the markers by what the transcript says that the model really has.

A host may drop guidance after we have handed it over, or erase it later. Only a sign of that
removes a marker. Guidance that is merely not there yet may be on its way, since transcripts lag.
"""

import sqlite3
from collections.abc import Sequence
from contextlib import suppress

from ways_runtime.hosts.transcript import Arrived, Dropped, Erased, News, Transcript
from ways_runtime.session.conversation import Conversation
from ways_runtime.session.store import transaction

_OWN = "(session, agent) = (:session, :agent)"
_ARRIVE = f"""
    UPDATE markers SET arrived_offset = :offset
    WHERE {_OWN} AND arrived_offset IS NULL AND instr(:text, opening)
"""
_DROP = f"FROM markers WHERE {_OWN} AND arrived_offset IS NULL AND call = :call"
_ERASE = f"FROM markers WHERE {_OWN} AND arrived_offset >= :offset AND NOT instr(:kept, opening)"


def review(
    conversation: Conversation, transcript: Transcript, prompt: str, *, rehearsal: bool
) -> str:
    """Returns the prompt to scan again, if one was scanned against markers that were wrong.

    `prompt` is the one that this call is about, or empty.
    """
    offset = conversation.state.reviewed_offset
    if offset is None:
        conversation.remember(reviewed_offset=transcript.size)
        return ""
    news, end = transcript.news(offset)
    if rehearsal:
        # What the transcript says arrived came from some other library.
        news = []
    for own in news:
        if prompt and isinstance(own, Dropped) and own.prompt == prompt:
            # Hooks run side by side, so a quicker one may have blocked this very prompt already.
            # What this call shows is then lost too, and the next call must read that row again.
            end = own.offset
    first_position = _first_position(conversation, transcript, offset)
    if not news and not first_position:
        if end != offset:
            conversation.remember(reviewed_offset=end)
        return ""
    # At once, and not with the call's other writes, so that parallel calls see the correction.
    with suppress(sqlite3.OperationalError), transaction(conversation.database):
        _apply(conversation, news, first_position, offset, end)
    prompts = [own.prompt for own in news if isinstance(own, Erased)]
    return prompts[-1] if prompts else ""


def take_back(conversation: Conversation, call: str) -> None:
    """The call's client died before it had the reply. One that asked again did get it."""
    values = {**_who(conversation), "call": call}
    with suppress(sqlite3.OperationalError), transaction(conversation.database):
        unasked = "DELETE FROM calls WHERE id = :call AND NOT asked_again"
        if conversation.database.execute(unasked, values).rowcount:
            claimed = f"DELETE FROM markers WHERE {_OWN} AND claimed_by = :call"
            conversation.database.execute(claimed, values)


def _first_position(conversation: Conversation, transcript: Transcript, offset: int) -> int:
    """A way shown before any reply stands where the first reply does.

    Otherwise the system prompt would count as growth since that way.
    """
    query = f"SELECT 1 FROM markers WHERE {_OWN} AND tokens = 0 LIMIT 1"
    if not conversation.database.execute(query, _who(conversation)).fetchone():
        return 0
    usage = transcript.first_usage(offset)
    if usage is None or usage.tokens == conversation.state.stale_tokens:
        return 0
    return usage.tokens


def _apply(
    conversation: Conversation, news: Sequence[News], first_position: int, start: int, end: int
) -> None:
    def run(statement: str, **values: object) -> sqlite3.Cursor:
        return conversation.database.execute(statement, {**_who(conversation), **values})

    def forget(markers: str, reason: str, **values: object) -> None:
        for (way,) in run(f"SELECT DISTINCT way {markers}", **values).fetchall():
            conversation.log("way_lost", way, reason=reason)
        run(f"DELETE {markers}", **values)

    advance = f"UPDATE agents SET reviewed_offset = :end WHERE {_OWN} AND reviewed_offset = :start"
    if not run(advance, start=start, end=end).rowcount:
        return  # A parallel call was first.
    run(f"UPDATE markers SET tokens = :tokens WHERE {_OWN} AND tokens = 0", tokens=first_position)
    for own in news:
        if isinstance(own, Arrived):
            run(_ARRIVE, offset=own.offset, text=own.text)
        elif isinstance(own, Erased):
            forget(_ERASE, "erased", offset=own.offset, kept=own.kept)
    # After every arrival, since a host may write the two in either order.
    for own in news:
        if isinstance(own, Dropped):
            forget(_DROP, "dropped", call=own.call)
            run(
                "DELETE FROM holds WHERE session = :session AND call = :call AND call != ''",
                call=own.call,
            )


def _who(conversation: Conversation) -> dict[str, str]:
    return {"session": conversation.session, "agent": conversation.agent}
