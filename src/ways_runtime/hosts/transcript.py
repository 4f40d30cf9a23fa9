"""What a host's record of a conversation can tell us, and reading one that is in JSON lines."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from ways_runtime.hosts.payload import Payload


class Usage(NamedTuple):
    tokens: int
    long_window: bool = False
    window: int | None = None


@dataclass(frozen=True)
class Arrived:
    """The model was given this text from a hook."""

    text: str
    offset: int


@dataclass(frozen=True)
class Dropped:
    """Guidance that has not arrived by now never will."""

    call: str = ""
    """Only what was sent ahead of this tool call. Empty for all that was sent at other times."""
    prompt: str = ""
    """The prompt that another hook blocked, if that is the cause."""
    offset: int = 0
    """Where the transcript tells of that prompt."""


@dataclass(frozen=True)
class Erased:
    """The model has lost all that arrived from this offset on, by a rewind or a compaction."""

    offset: int
    prompt: str = ""
    """What the person said next, if its hook ran before there was any sign of the loss."""
    kept: str = ""
    """Guidance that the model has all the same."""


DeliveryChange = Arrived | Dropped | Erased


class Transcript:
    """One agent's conversation so far. This one is empty, as a missing or damaged one is."""

    @property
    def size(self) -> int:
        """The offset of its end."""
        return 0

    def usage(self) -> Usage | None:
        """The context in use at the last reply."""
        return None

    def first_usage(self, offset: int) -> Usage | None:
        """The context in use at the first reply after `offset`."""
        return self.usage()

    def prose_since_human_turn(self) -> str:
        return ""

    def last_prompt(self) -> str:
        """What the person said last."""
        return ""

    def opening_message(self) -> str:
        """In a subagent's transcript, that is its task."""
        return ""

    def skills_loaded(self) -> set[str]:
        """The names of those that were loaded lately."""
        return set()

    def queued_messages(self, offset: int | None) -> tuple[list[str], int]:
        """What was typed mid-turn after `offset`, and the offset to go on from."""
        return [], offset or 0

    def delivery_changes(self, offset: int) -> tuple[list[DeliveryChange], int]:
        """What became of guidance after `offset`, and the offset to go on from."""
        return [], offset


MOST_BYTES = 16 * 1024 * 1024
_FIRST_BLOCK_BYTES = 16 * 1024
# More prose than a command's scan could use. A long turn need not be read back to its start.
_PROSE_CHARS = 2000
_PROSE_BYTES = 256 * 1024

Needles = tuple[bytes, ...]
"""A line that holds none of these is not even parsed."""
Rows = Iterator[tuple[int, Payload]]
"""Each row with its offset."""


@dataclass(frozen=True)
class LinesTranscript(Transcript):
    """A host says what one of its rows means, and this finds the rows."""

    path: str
    written: int = sys.maxsize
    """How much of the file to see, for going back to an earlier moment."""

    usage_needles: ClassVar[Needles]
    speech_needles: ClassVar[Needles]

    def usage_in(self, row: Payload) -> Usage | None:
        raise NotImplementedError

    def prose_in(self, row: Payload) -> str:
        raise NotImplementedError

    def human_words(self, row: Payload) -> str:
        raise NotImplementedError

    def is_human_turn(self, row: Payload) -> bool:
        return bool(self.human_words(row))

    def last_prompt(self) -> str:
        rows = (row for _, row in self.rows_backwards(self.speech_needles, _PROSE_BYTES))
        return next((self.human_words(row) for row in rows if self.is_human_turn(row)), "")

    @property
    def size(self) -> int:
        with suppress(OSError, ValueError):
            if os.path.isfile(self.path):
                return min(os.path.getsize(self.path), self.written)
        return 0

    def usage(self) -> Usage | None:
        found = (self.usage_in(row) for _, row in self.rows_backwards(self.usage_needles))
        return next(filter(None, found), None)

    def first_usage(self, offset: int) -> Usage | None:
        rows, _ = self.rows_after(offset, self.usage_needles)
        found = (self.usage_in(row) for _, row in rows)
        return next((usage for usage in found if usage and usage.tokens), None)

    def prose_since_human_turn(self) -> str:
        texts: list[str] = []
        for _, row in self.rows_backwards(self.speech_needles, _PROSE_BYTES):
            if self.is_human_turn(row) or sum(map(len, texts)) >= _PROSE_CHARS:
                break
            text = self.prose_in(row)
            # Some hosts write a reply again each time that it changes.
            if text and text not in texts[-1:]:
                texts.append(text)
        return "\n\n".join(reversed(texts))

    def first_row(self) -> Payload:
        if self.size:
            with suppress(OSError), open(self.path, "rb") as file:
                return Payload.parse(file.readline(MOST_BYTES))
        return Payload({})

    def rows_after(self, offset: int, wanted: Needles) -> tuple[Rows, int]:
        """The whole rows from `offset` on, and the offset at which they end."""
        size = self.size
        start = min(max(offset, size - MOST_BYTES), size)
        block = self._read(start, size)
        lines = block.split(b"\n")
        unfinished = lines.pop()
        return _parsed(lines, start, wanted), start + len(block) - len(unfinished)

    def rows_backwards(self, wanted: Needles, most: int = MOST_BYTES) -> Rows:
        end = self.size
        floor, step, pending = max(end - most, 0), _FIRST_BLOCK_BYTES, b""
        while end > floor:
            start = max(end - step, floor)
            block = self._read(start, end) + pending
            stop = len(block)
            while (newline := block.rfind(b"\n", 0, stop)) >= 0 or (start == 0 and stop):
                yield from _parsed([block[newline + 1 : stop]], start + newline + 1, wanted)
                stop = max(newline, 0)
            end, step, pending = start, step * 2, block[:stop]

    def _read(self, start: int, end: int) -> bytes:
        if end > start:
            with suppress(OSError), open(self.path, "rb", buffering=0) as file:
                return os.pread(file.fileno(), end - start, start)
        return b""


def _parsed(lines: list[bytes], offset: int, wanted: Needles) -> Rows:
    for line in lines:
        if any(needle in line for needle in wanted):
            yield offset, Payload.parse(line)
        offset += len(line) + 1
