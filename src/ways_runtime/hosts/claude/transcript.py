"""Claude Code's transcript. It may be huge, missing or half written, so it is never read whole."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from ways_runtime.hosts.claude import rows
from ways_runtime.hosts.event import Transcript, Usage
from ways_runtime.text.said import own_words

_FIRST_BLOCK_BYTES = 16 * 1024
_MOST_BYTES = 16 * 1024 * 1024
# More prose than the Bash budget could use. A long turn need not be read back to its start.
_PROSE_CHARS = 2000
_PROSE_BYTES = 256 * 1024
_USAGE_KEYS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


def has_long_window(model: str) -> bool:
    return model.lower().endswith("[1m]")


@dataclass(frozen=True)
class ClaudeTranscript(Transcript):
    path: str
    written: int = sys.maxsize
    """How much of the file to see, for going back to an earlier moment."""

    def of_subagent(self, agent: str) -> "ClaudeTranscript":
        if not self.path or "/" in agent:
            return ClaudeTranscript("")
        return ClaudeTranscript(f"{self.path.removesuffix('.jsonl')}/subagents/agent-{agent}.jsonl")

    @property
    def size(self) -> int:
        try:
            if os.path.isfile(self.path):
                return min(os.path.getsize(self.path), self.written)
            return 0
        except (OSError, ValueError):
            return 0

    def usage(self) -> Usage | None:
        """The context in use at the last reply. A compaction since then leaves none."""
        for _, row in self._rows_backwards(_MOST_BYTES, (b'"usage"', b"compact_boundary")):
            if rows.is_compaction(row):
                return Usage(0, long_window=False)
            message = rows.reply(row)
            usage = message.get("usage")
            if isinstance(usage, dict):
                counts = [count for key in _USAGE_KEYS if isinstance(count := usage.get(key), int)]
                return Usage(
                    min(max(sum(counts), 0), 2**40), has_long_window(str(message.get("model")))
                )
        return None

    def prose_since_human_turn(self) -> str:
        texts: list[str] = []
        for _, row in self._rows_backwards(_PROSE_BYTES, (b'"assistant"', b'"user"')):
            if rows.is_human_turn(row) or sum(map(len, texts)) >= _PROSE_CHARS:
                break
            text = rows.text(rows.reply(row).get("content"))
            if text:
                texts.append(text)
        return "\n\n".join(reversed(texts))

    def queued_messages(self, offset: int | None) -> tuple[list[str], int]:
        """What was typed mid-turn after `offset`, and the offset to go on from.

        With no offset, or one that the file has shrunk under, the current turn is read.
        """
        size = self.size
        if offset is None or offset > size:
            earlier = self._rows_backwards(_MOST_BYTES, (b'"user"',))
            offset = next((start for start, row in earlier if rows.is_human_turn(row)), 0)
        offset = max(offset, size - _MOST_BYTES)
        block = self._read(offset, size)
        whole_lines = block[: block.rfind(b"\n") + 1]
        rows_found = (rows.parse(line) for line in whole_lines.split(b"\n") if b'"enqueue"' in line)
        texts = [
            rows.text(row.get("content"))
            for row in rows_found
            if (row.get("type"), row.get("operation")) == ("queue-operation", "enqueue")
        ]
        return list(filter(None, map(own_words, texts))), offset + len(whole_lines)

    def _rows_backwards(
        self, most: int, wanted: tuple[bytes, ...]
    ) -> Iterator[tuple[int, rows.Row]]:
        """Each row with its offset. Lines that hold nothing `wanted` are not even parsed."""
        end = self.size
        floor, step, pending = max(end - most, 0), _FIRST_BLOCK_BYTES, b""
        while end > floor:
            start = max(end - step, floor)
            block = self._read(start, end) + pending
            stop = len(block)
            while (newline := block.rfind(b"\n", 0, stop)) >= 0 or (start == 0 and stop):
                line = block[newline + 1 : stop]
                if any(marker in line for marker in wanted):
                    yield start + newline + 1, rows.parse(line)
                stop = max(newline, 0)
            end, step, pending = start, step * 2, block[:stop]

    def _read(self, start: int, end: int) -> bytes:
        if end > start:
            with suppress(OSError), open(self.path, "rb", buffering=0) as file:
                return os.pread(file.fileno(), end - start, start)
        return b""
