"""One agent's memory, during one hook call.

Reads go to the store at once. Writes wait for `commit`, so that a call happens whole or not at
all, and no lock is held while it scans, judges or runs scripts.
"""

import json
import sqlite3
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from os.path import commonpath
from pathlib import Path
from typing import Any, Literal, NamedTuple

from ways_runtime.hosts.event import Event
from ways_runtime.store import events
from ways_runtime.store.connections import transaction, writing
from ways_runtime.text.safe import well_formed
from ways_runtime.text.secrets import mask_secrets

MAIN_AGENT = ""
MarkerKind = Literal["way", "check", "pause", "skill", "pointer", "owed", "folder"]

OPENING_CHARS = 200
# A call is asked about again only by its own client, within seconds.
_CALL_SECONDS = 60


def opening_of(text: str, *, has_macro: bool = False) -> str:
    """The start of a text, to know it by in a transcript. It stops short of a macro's secret."""
    opening = text.strip()[:OPENING_CHARS]
    return commonpath([opening, mask_secrets(text.strip())]) if has_macro else opening


class Marker(NamedTuple):
    """Where the conversation stood when a way or check was last shown."""

    tokens: int
    scan: int
    fires: int
    opening: str = ""
    """The start of its text, to know it by in the transcript."""
    call: str = ""
    """The tool call that it was sent ahead of."""
    arrived_offset: int | None = None
    """Where the transcript has it. None until it is seen there."""


class Output(NamedTuple):
    text: str
    refuses: bool = False
    has_macros: bool = False
    """What a macro prints may hold a secret, so the stored copy is then masked."""
    notice: str = ""
    """For the person."""


Marks = dict[tuple[MarkerKind, str], Marker]
# By session and agent, what was shown while the store took no write. The next write takes it along.
_unrecorded: dict[tuple[str, str], Marks] = {}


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


@dataclass
class AgentState:
    scope: str = "agent"
    turn: int = 0
    scans: int = 0
    tokens: int = 0
    stale_tokens: int | None = None
    """The use just before a compaction, which a lagging transcript goes on reporting."""
    reported_window: int | None = None
    long_window: bool = False
    response: str = ""
    transcript_offset: int | None = None
    """How far the transcript has been read for queued messages."""
    reviewed_offset: int | None = None
    """How far it has been read for what became of guidance."""
    awaits_task: bool = False
    """True for a subagent whose start did not show which task it has."""
    second_looks_left: int = 0
    """At how many more tool events to look for the agent's first words."""
    file_looks_left: int = 0
    """For how many more touched files to rank the sections again."""


class Conversation:
    def __init__(
        self,
        database: sqlite3.Connection,
        host: str,
        event: Event,
        project: Path,
        window_setting: int | None = None,
    ) -> None:
        self.database = database
        self.host = host
        self.session = event.session
        self.agent = event.agent
        self.transcript = event.transcript
        self.project = project
        self._event = event
        self._window_setting = window_setting
        self._context: Context | None = None
        self.write_failure: sqlite3.Error | None = None
        self._marks: Marks = {}
        self._writes: list[tuple[str, Sequence[object]]] = []
        self._starting_markers: dict[str, Marker] | None = None

    @cached_property
    def state(self) -> AgentState:
        return self._state_of(self.agent)

    @cached_property
    def main_state(self) -> AgentState:
        if self.agent == MAIN_AGENT:
            return self.state
        return self._state_of(MAIN_AGENT)

    def note_window(self) -> None:
        """Keep what the event says of the model and its window, since only some events say it."""
        event = self._event
        if event.long_window is not None:
            self.remember(long_window=event.long_window)
        if event.reported_window and event.reported_window != self.state.reported_window:
            self.remember(reported_window=event.reported_window)

    def note_compaction(self) -> None:
        usage = self.transcript.usage()
        self.remember(tokens=0, stale_tokens=usage.tokens if usage else None)

    def note_context(self) -> Context:
        """Read how full the context is from the transcript, once a call, and remember it."""
        if self._context:
            return self._context
        state, main, usage = self.state, self.main_state, self.transcript.usage()
        if usage and usage.tokens not in (state.tokens, state.stale_tokens):
            self.remember(tokens=usage.tokens, stale_tokens=None)
        if usage and usage.window and usage.window != state.reported_window:
            self.remember(reported_window=usage.window)
        if not state.long_window and (
            state.tokens > _USUAL_WINDOW or (usage and usage.long_window)
        ):
            self.remember(long_window=True)
        guess = _LONG_WINDOW if state.long_window or main.long_window else _USUAL_WINDOW
        chosen = self._window_setting or self._event.chosen_window
        self._context = Context(
            state.tokens, chosen or state.reported_window or main.reported_window or guess
        )
        return self._context

    def markers(self, kind: MarkerKind = "way") -> dict[str, Marker]:
        if self._starting_markers is not None:
            return dict(self._starting_markers) if kind == "way" else {}
        query = f"SELECT way, {_MARKER_COLUMNS} FROM markers WHERE (session, agent, kind) = (?,?,?)"
        # First, so that a mark that is being moved into the store is seen in one or the other.
        unrecorded = dict(_unrecorded.get((self.session, self.agent), {}))
        rows = self.database.execute(query, [self.session, self.agent, kind])
        stored = {way: Marker(*marker) for way, *marker in rows}
        return stored | {
            way: marker for (marker_kind, way), marker in unrecorded.items() if marker_kind == kind
        }

    def mark(self, kind: MarkerKind, way: str, marker: Marker) -> None:
        self._marks[kind, way] = marker

    def unmark(self, kind: MarkerKind, way: str) -> None:
        statement = "DELETE FROM markers WHERE (session, agent, kind, way) = (?, ?, ?, ?)"
        self.write(statement, [self.session, self.agent, kind, way])

    def start_afresh(self, inherited: Mapping[str, Marker]) -> None:
        """Nothing counts as shown any more, but for these ways."""
        self._starting_markers = dict(inherited)
        _unrecorded.pop((self.session, self.agent), None)
        self.write(
            "DELETE FROM markers WHERE (session, agent) = (?, ?)", [self.session, self.agent]
        )
        for way, marker in inherited.items():
            self.mark("way", way, marker)

    def remember(self, **fields: object) -> None:
        """Set fields of `AgentState`."""
        vars(self.state).update(fields)
        self._update(", ".join(f"{name} = ?" for name in fields), list(fields.values()))

    def advance(self, counter: Literal["turn", "scans"]) -> None:
        """In SQL, so that parallel calls each count."""
        self._update(f"{counter} = {counter} + 1", [])
        setattr(self.state, counter, getattr(self.state, counter) + 1)

    def log(self, kind: str, way: str | None = None, /, **data: Any) -> None:
        self.write(
            f"INSERT INTO events {events.COLUMNS} VALUES ({_EVENT})", self._row(kind, way, data)
        )

    def log_error(self, message: str, way: str | None = None) -> None:
        """Once a session: a broken file is just as broken on the next call."""
        event = self._row("error", way, {"message": mask_secrets(message)})
        self.write(
            f"INSERT INTO events {events.COLUMNS} SELECT {_EVENT} WHERE NOT EXISTS "
            "(SELECT 1 FROM events WHERE (session, kind) = (?, 'error') AND way IS ? AND data = ?)",
            [*event, self.session, way, event[-1]],
        )

    def write(self, statement: str, values: Sequence[object]) -> None:
        self._writes.append((statement, values))

    def logged_prompt(self) -> tuple[str, str]:
        """This turn's, and the response that it answered. Empty where text is not stored."""
        query = (
            "SELECT data FROM events WHERE (session, kind, agent, turn) = (?, 'scan', ?, ?) "
            "AND json_extract(data, '$.lane') = 'prompt' ORDER BY id DESC LIMIT 1"
        )
        row = self.database.execute(query, [self.session, self.agent, self.state.turn]).fetchone()
        said = json.loads(row[0]) if row else {}
        return said.get("prompt", ""), said.get("response", "")

    def output_of(self, call: str) -> Output | None:
        """What an earlier attempt at this call decided to show, if it got that far."""
        query = "SELECT output, refuses, notice FROM calls WHERE id = ?"
        row = self.database.execute(query, [call]).fetchone()
        if row is None:
            return None
        with suppress(sqlite3.OperationalError):
            asked = self.database.execute("UPDATE calls SET asked_again = 1 WHERE id = ?", [call])
            if not asked.rowcount:
                return None  # It has just been taken back.
        return Output(row[0], bool(row[1]), notice=row[2])

    def commit(self, call: str, claim: Callable[[], Output]) -> Output:
        """Run `claim` under the write lock, and store its output along with every write.

        If the store takes no write, the output still stands, and this process remembers it.
        """
        who, output = (self.session, self.agent), None
        with writing:
            try:
                with transaction(self.database):
                    earlier = self.output_of(call)
                    if earlier is not None:
                        return earlier
                    output = claim()
                    self._record(call, output)
                _unrecorded.pop(who, None)
            except sqlite3.OperationalError as error:
                self.write_failure = error
                output = output or claim()
                if self._marks and not output.refuses:
                    _unrecorded.setdefault(who, {}).update(self._marks)
        return output

    def _record(self, call: str, output: Output) -> None:
        now, who = time.time(), (self.session, self.agent)
        self.database.execute(_TOUCH_AGENT, [*who, now])
        for statement, values in self._writes:
            self.database.execute(statement, values)
        for claimed_by, marks in (("", _unrecorded.get(who, {})), (call, self._marks)):
            for key, marker in marks.items():
                self.database.execute(_MARK, [*who, *key, *marker, claimed_by])
        stored = mask_secrets(output.text) if output.has_macros else output.text
        self.database.execute("DELETE FROM calls WHERE at < ?", [now - _CALL_SECONDS])
        self.database.execute(
            "INSERT INTO calls VALUES (?, ?, ?, ?, 0, ?)",
            [call, now, stored, output.refuses, output.notice],
        )

    def _state_of(self, agent: str) -> AgentState:
        columns = ", ".join(AgentState.__dataclass_fields__)
        query = f"SELECT {columns} FROM agents WHERE (session, agent) = (?, ?)"
        return AgentState(*self.database.execute(query, [self.session, agent]).fetchone() or ())

    def _update(self, assignments: str, values: list[object]) -> None:
        statement = f"UPDATE agents SET {assignments} WHERE (session, agent) = (?, ?)"
        self.write(statement, [*values, self.session, self.agent])

    def _row(self, kind: str, way: str | None, data: Mapping[str, Any]) -> list[object]:
        known = {key: value for key, value in data.items() if value is not None}
        where = [self.session, self.agent, well_formed(str(self.project)), self.main_state.turn]
        return [time.time(), *where, kind, way, json.dumps({**known, "host": self.host})]


_MARKER_COLUMNS = ", ".join(Marker._fields)
_MARK = f"""
    REPLACE INTO markers (session, agent, kind, way, {_MARKER_COLUMNS}, claimed_by)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
"""
_EVENT = "?, ?, ?, ?, ?, ?, ?, ?"
_TOUCH_AGENT = """
    INSERT INTO agents (session, agent, seen_at) VALUES (?, ?, ?)
    ON CONFLICT (session, agent) DO UPDATE SET seen_at = excluded.seen_at
"""
