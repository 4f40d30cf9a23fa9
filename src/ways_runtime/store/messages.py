"""Scanning each message once, though it may arrive both through the queue and as a prompt."""

import hashlib

from ways_runtime.hosts.transcript import Transcript
from ways_runtime.store.conversation import Conversation

# Later than this, the same words by the other route are a new message.
_TURNS_TO_ARRIVE = 5


def take_queued(conversation: Conversation, transcript: Transcript) -> list[str]:
    """The messages typed mid-turn that have not been scanned yet."""
    offset = conversation.state.transcript_offset
    messages, end = transcript.queued_messages(offset)
    fresh = [m for m in dict.fromkeys(messages) if _is_first_arrival(conversation, m, "queued")]
    if end != offset:
        conversation.remember(transcript_offset=end)
        # The queue has now been read past every earlier prompt's row.
        conversation.write(
            "DELETE FROM messages WHERE (session, lane) = (?, 'prompt') AND turn < ?",
            [conversation.session, conversation.state.turn],
        )
    return fresh


def is_new_prompt(conversation: Conversation, prompt: str) -> bool:
    is_new = _is_first_arrival(conversation, prompt.strip(), "prompt")
    if is_new:
        # What is left in the queue becomes a prompt before anything newer does.
        forget = "DELETE FROM messages WHERE (session, lane) = (?, 'queued')"
        conversation.write(forget, [conversation.session])
    return is_new


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _is_first_arrival(conversation: Conversation, text: str, route: str) -> bool:
    """A second arrival uses up the first, so the same words typed again later are scanned."""
    key = [conversation.session, digest(text)]
    turn = conversation.state.turn
    other_route = "FROM messages WHERE (session, digest) = (?, ?) AND lane != ? AND turn >= ?"
    values = [*key, route, turn - _TURNS_TO_ARRIVE]
    if conversation.database.execute(f"SELECT 1 {other_route}", values).fetchone():
        conversation.write(f"DELETE {other_route}", values)
        return False
    conversation.write("REPLACE INTO messages VALUES (?, ?, ?, ?)", [*key, route, turn])
    return True
