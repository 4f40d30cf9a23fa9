"""How full an agent's context window is."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from ways_runtime import values
from ways_runtime.problems import InvalidError
from ways_runtime.session.conversation import Conversation
from ways_runtime.session.transcript import Transcript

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


def note_model(conversation: Conversation, model: str, window: int | None) -> None:
    """Only some payloads name the model or the window, so what they say is kept."""
    if model:
        conversation.remember(long_window=_is_long(model))
    if window and window != conversation.state.reported_window:
        conversation.remember(reported_window=window)


def note_compaction(conversation: Conversation, transcript: Transcript) -> None:
    usage = transcript.usage()
    conversation.remember(tokens=0, stale_tokens=usage.tokens if usage else None)


def read_context(
    conversation: Conversation,
    transcript: Transcript,
    setting: int | None,
    environment: Mapping[str, str],
) -> Context:
    """A transcript that says nothing leaves the use where it was last seen."""
    state, main = conversation.state, conversation.main_state
    usage = transcript.usage()
    if usage and usage.tokens not in (state.tokens, state.stale_tokens):
        conversation.remember(tokens=usage.tokens, stale_tokens=None)
    if not state.long_window and (state.tokens > _USUAL_WINDOW or _is_long(usage and usage.model)):
        conversation.remember(long_window=True)
    guess = _LONG_WINDOW if state.long_window or main.long_window else _USUAL_WINDOW
    reported = state.reported_window or main.reported_window
    return Context(state.tokens, setting or _window_in(environment) or reported or guess)


def _is_long(model: str | None) -> bool:
    return (model or "").lower().endswith("[1m]")


def _window_in(environment: Mapping[str, str]) -> int | None:
    with suppress(InvalidError):
        return values.count(environment.get("CLAUDE_CONTEXT_WINDOW", ""))
    return None
