"""How full an agent's context window is."""

from dataclasses import dataclass

from ways_runtime.hosts.event import Event
from ways_runtime.hosts.transcript import Transcript
from ways_runtime.session.conversation import Conversation

_USUAL_WINDOW = 200_000
_LONG_WINDOW = 1_000_000


@dataclass(frozen=True)
class Context:
    used: int
    window: int

    @property
    def remaining(self) -> int:
        return max(self.window - self.used, 0)

    @property
    def percent_used(self) -> float:
        return 100 * self.used / self.window


def note_window(conversation: Conversation, event: Event) -> None:
    """Only some events name the model or the window, so what they say is kept."""
    if event.long_window is not None:
        conversation.remember(long_window=event.long_window)
    if event.reported_window and event.reported_window != conversation.state.reported_window:
        conversation.remember(reported_window=event.reported_window)


def note_compaction(conversation: Conversation, transcript: Transcript) -> None:
    usage = transcript.usage()
    conversation.remember(tokens=0, stale_tokens=usage.tokens if usage else None)


def read_context(conversation: Conversation, event: Event, setting: int | None) -> Context:
    """A transcript that says nothing leaves the use where it was last seen."""
    state, main = conversation.state, conversation.main_state
    usage = event.transcript.usage()
    if usage and usage.tokens not in (state.tokens, state.stale_tokens):
        conversation.remember(tokens=usage.tokens, stale_tokens=None)
    if usage and usage.window and usage.window != state.reported_window:
        conversation.remember(reported_window=usage.window)
    if not state.long_window and (state.tokens > _USUAL_WINDOW or (usage and usage.long_window)):
        conversation.remember(long_window=True)
    if state.long_window or main.long_window:
        guess = _LONG_WINDOW
    else:
        guess = _USUAL_WINDOW
    reported = state.reported_window or main.reported_window
    return Context(state.tokens, setting or event.chosen_window or reported or guess)
