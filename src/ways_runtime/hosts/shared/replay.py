"""The events that a host would have sent while it wrote a transcript."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from ways_runtime.hosts.event import Action, Event, Prompt
from ways_runtime.hosts.shared.lines import LinesTranscript
from ways_runtime.hosts.shared.payload import Payload


def saved_events(
    path: Path, kind: type[LinesTranscript], actions_in: Callable[[Payload], Iterable[Action]]
) -> Iterator[tuple[int, Event]]:
    """Each sees the transcript only as far as it had been written by then."""
    start = 0
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            actions = list(actions_in(Payload.parse(line)))
            end = start + len(line)
            # A prompt is written after its hook has run, and anything else before.
            is_prompt = any(isinstance(action, Prompt) for action in actions)
            so_far = kind(str(path), start if is_prompt else end)
            for action in actions:
                yield number, Event(action, "", str(path), "", so_far)
            start = end
