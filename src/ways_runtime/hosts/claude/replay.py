"""The events that Claude Code would have sent while it wrote a transcript."""

from collections.abc import Iterator
from pathlib import Path

from ways_runtime.hosts import event
from ways_runtime.hosts.claude import rows
from ways_runtime.hosts.claude.events import tool_action
from ways_runtime.hosts.claude.transcript import ClaudeTranscript
from ways_runtime.hosts.payload import Payload
from ways_runtime.text.said import own_words


def saved_events(path: Path) -> Iterator[tuple[int, event.Event]]:
    """Each sees the transcript only as far as it had been written by then."""
    start = 0
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            row = rows.parse(line)
            end = start + len(line)
            # A prompt is written after its hook has run, and anything else before.
            so_far = ClaudeTranscript(str(path), start if rows.is_human_turn(row) else end)
            for action in _actions(row):
                yield number, event.Event(action, "", str(path), "", so_far)
            start = end


def _actions(row: rows.Row) -> Iterator[event.Action]:
    if row.get("isSidechain"):
        return
    if rows.is_compaction(row):
        yield event.Start("compacted")
    content = rows.message(row).get("content")
    if rows.is_human_turn(row):
        yield event.Stop("")
        yield event.Prompt(own_words(rows.text(content)))
    for block in rows.blocks(content):
        if block.get("type") == "tool_use":
            call = {"tool_name": block.get("name"), "tool_input": block.get("input")}
            yield tool_action(Payload(call))
        elif block.get("type") == "tool_result":
            yield event.Result("", b"")
