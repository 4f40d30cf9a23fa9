"""Correcting the markers by what the transcript says that the model really has.

A host may drop guidance after we have handed it over, or erase it later. Only a sign of that
removes a marker. Guidance that is merely not there yet may be on its way, since transcripts lag.
"""

import sqlite3
from collections.abc import Sequence
from contextlib import suppress

from ways_runtime.hosts.transcript import Arrived, DeliveryChange, Dropped, Erased, Transcript
from ways_runtime.store.connections import transaction
from ways_runtime.store.conversation import Conversation

_OWN = "(session, agent) = (:session, :agent)"
_ARRIVE = f"""
    UPDATE markers SET arrived_offset = :offset
    WHERE {_OWN} AND arrived_offset IS NULL AND instr(:text, opening)
"""
_DROP = f"FROM markers WHERE {_OWN} AND arrived_offset IS NULL AND call = :call"
_ERASE = f"FROM markers WHERE {_OWN} AND arrived_offset >= :offset AND NOT instr(:kept, opening)"


def review(conversation: Conversation, prompt: str, *, rehearsal: bool) -> str:
    """Correct the markers by what the transcript has said since the last call.

    Returns the prompt to scan again, if one was scanned against markers that were wrong.

    `prompt` is the one that this call is about, or empty.
    """
    transcript, offset = conversation.transcript, conversation.state.reviewed_offset
    if offset is None:
        conversation.remember(reviewed_offset=transcript.size)
        return ""
    changes, end = transcript.delivery_changes(offset)
    if rehearsal:
        # What the transcript says arrived came from some other library.
        changes = []
    for change in changes:
        if prompt and isinstance(change, Dropped) and change.prompt == prompt:
            # Hooks run side by side, so a quicker one may have blocked this very prompt already.
            # What this call shows is then lost too, and the next call must read that row again.
            end = change.offset
    first_position = _first_position(conversation, transcript, offset)
    if not changes and not first_position:
        if end != offset:
            conversation.remember(reviewed_offset=end)
        return ""
    # At once, and not with the call's other writes, so that parallel calls see the correction.
    with suppress(sqlite3.OperationalError), transaction(conversation.database):
        _apply(conversation, changes, first_position, offset, end)
    prompts = [change.prompt for change in changes if isinstance(change, Erased)]
    return prompts[-1] if prompts else ""


def take_back(conversation: Conversation, call: str) -> None:
    """Unmark what a call claimed, since its client died. One that asked again did get it."""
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
    conversation: Conversation,
    changes: Sequence[DeliveryChange],
    first_position: int,
    start: int,
    end: int,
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
    for change in changes:
        if isinstance(change, Arrived):
            run(_ARRIVE, offset=change.offset, text=change.text)
        elif isinstance(change, Erased):
            forget(_ERASE, "erased", offset=change.offset, kept=change.kept)
    # After every arrival, since a host may write the two in either order.
    for change in changes:
        if isinstance(change, Dropped):
            forget(_DROP, "dropped", call=change.call)
            run(
                "DELETE FROM holds WHERE session = :session AND call = :call AND call != ''",
                call=change.call,
            )


def _who(conversation: Conversation) -> dict[str, str]:
    return {"session": conversation.session, "agent": conversation.agent}
