"""What the guidance cost and did, by the event log, and what to mend first."""

import shlex
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from ways_runtime.library.documents.sections import ID_PREFIX
from ways_runtime.store.events import FIRES, LoggedEvent, timestamp

_STEPS = 3
_POINTERS_TO_JUDGE = 5
_FIRES_TO_JUDGE = 3
# Guidance that arrives in this share of all conversations is hardly being chosen.
_EVERYWHERE = 0.7
_COUNTED_AS = {
    **dict.fromkeys((*FIRES, "check_fired"), "fires"),
    "way_pointed": "pointers",
    "pointer_opened": "opened",
    "way_muted": "mutes",
    "way_taught": "corrections",
}


@dataclass
class Record:
    """Of one way or section."""

    way: str
    characters: int = 0
    fires: int = 0
    pointers: int = 0
    opened: int = 0
    mutes: int = 0
    corrections: int = 0
    muted: bool = False


class Step(NamedTuple):
    command: str
    why: str


class Worth:
    def __init__(
        self,
        events: Sequence[LoggedEvent],
        is_on: Callable[[str], bool],
        untaught: Collection[str],
    ) -> None:
        """`untaught` are the ways that could learn from examples, and have none."""
        self._untaught = untaught
        self._conversations: dict[str, dict[str, Any]] = {}
        self._records: dict[str, Record] = {}
        self._arrived_in: dict[str, set[str]] = {}
        self._read = Counter[str]()
        for event in events:
            self._count(event)
        for record in self._records.values():
            record.muted = not is_on(record.way)
        self._is_on = is_on

    def _count(self, event: LoggedEvent) -> None:
        conversation = self._conversations.get(event.session)
        if conversation is None:
            conversation = {"session": event.session, "started": timestamp(event.at)}
            conversation |= {"turns": 0, "fires": 0, "pointers": 0, "characters": 0}
            self._conversations[event.session] = conversation
        conversation["turns"] = max(conversation["turns"], event.turn)
        count = _COUNTED_AS.get(event.kind)
        if event.way and event.kind == "guidance_read":
            self._read[event.way] += 1
        elif event.way and count:
            record = self._records.get(event.way) or self._records.setdefault(
                event.way, Record(event.way)
            )
            vars(record)[count] += 1
            if count in ("fires", "pointers"):
                record.characters += event.data["characters"]
                conversation["characters"] += event.data["characters"]
                conversation[count] += 1
            if count == "fires" and event.channel not in ("state", "folder"):
                self._arrived_in.setdefault(event.way, set()).add(event.session)

    def as_json(self) -> dict[str, Any]:
        return {
            "conversations": list(reversed(self._conversations.values())),
            "guidance": list(map(asdict, self._by_cost())),
            "read_unoffered": [{"way": way, "times": n} for way, n in self._read.most_common()],
            "next_steps": [step._asdict() for step in self._next_steps()],
        }

    def _by_cost(self) -> list[Record]:
        return sorted(self._records.values(), key=lambda record: (-record.characters, record.way))

    def _next_steps(self) -> list[Step]:
        """The first of each kind before the second of any, and the strongest evidence first."""
        if not self._conversations:
            return []
        kinds = [self._examples(), self._missed(), self._passed_over(), self._everywhere()]
        firsts = [step for _ in range(_STEPS) for kind in kinds if (step := next(kind, None))]
        return [*firsts, *self._usual()][:_STEPS]

    def _examples(self) -> Iterator[Step]:
        if self._untaught:
            why = f"{len(self._untaught)} way(s) or skill(s) have no examples, which help most"
            yield Step("ways teach --brief", why)

    def _missed(self) -> Iterator[Step]:
        for way, times in self._read.most_common():
            if self._is_on(way) and way not in self._untaught:
                is_whole_document = way.startswith(ID_PREFIX) and "#" not in way
                command = "ways list {}" if is_whole_document else "ways teach {} --brief"
                why = f"the agent read it {times} time(s) with no offer, so teach it when to come"
                yield Step(command.format(shlex.quote(way)), why)

    def _passed_over(self) -> Iterator[Step]:
        for record in self._by_cost():
            is_unused = not (record.opened or record.fires or record.muted)
            if is_unused and record.pointers >= _POINTERS_TO_JUDGE:
                why = f"it was pointed at {record.pointers} times, and never opened"
                yield Step(f"ways mute {shlex.quote(record.way)}", why)

    def _everywhere(self) -> Iterator[Step]:
        total = len(self._conversations)
        for record in self._by_cost():
            times = len(self._arrived_in.get(record.way, ()))
            if not record.muted and times >= max(_FIRES_TO_JUDGE, _EVERYWHERE * total):
                why = f"it came in {times} of {total} conversations, so check that it helps"
                yield Step(f"ways mute {shlex.quote(record.way)}", why)

    def _usual(self) -> Iterator[Step]:
        for record in [r for r in self._by_cost() if r.way in self._arrived_in and not r.muted][:1]:
            why = f"at {record.characters:,} characters it cost most; mute it if it does not help"
            yield Step(f"ways show {shlex.quote(record.way)}", why)
        yield Step("ways introspect fires", "read the last conversation's fires, least sure first")
        yield Step("ways introspect audit --export turns.jsonl", "label the fires, and pin them")
        yield Step("ways status", "see whether anything is broken, or found and left out")
