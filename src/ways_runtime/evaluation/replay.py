"""A saved conversation, run through the hook's own code with no store, script or judge."""

import math
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ways_runtime import registry
from ways_runtime.delivery.call import Call
from ways_runtime.delivery.respond import respond_with
from ways_runtime.hosts import event
from ways_runtime.hosts.host import host_named
from ways_runtime.problems import WaysError
from ways_runtime.store import connections
from ways_runtime.store.events import FIRES, events_since
from ways_runtime.workspace import Workspace

_SHOWN = (*FIRES, "check_fired", "way_pointed")


@dataclass(frozen=True)
class Moment:
    line: int
    kind: str
    text: str
    shown: Sequence[dict[str, Any]]
    """The `way`, `channel` and `characters` of each injection, and whether it was a `pointer`."""

    @property
    def characters(self) -> int:
        return sum(shown["characters"] for shown in self.shown)


def replay(path: Path, workspace: Workspace) -> list[Moment]:
    for name in registry.HOSTS:
        host = host_named(name)
        saved = list(host.saved_events(path))
        if saved:
            return list(_run(name, saved, workspace))
    raise WaysError(f"{path} holds no conversation; name a transcript that your agent saved")


def _run(
    name: str, saved: Sequence[tuple[int, event.Event]], workspace: Workspace
) -> Iterator[Moment]:
    first = saved[0][1]
    start = event.Event(event.Start(), "", first.session, "", first.transcript)
    read_up_to = 0
    with closing(connections.in_memory()) as database:
        for number, (line, action) in enumerate([(1, start), *saved]):
            call = Call(str(number), name, os.getcwd(), {}, b"", math.inf, is_rehearsal=True)
            respond_with(database, call, action, workspace)
            logged = events_since(database, read_up_to)
            read_up_to += len(logged)
            shown = [
                {
                    "way": e.way,
                    "channel": e.channel,
                    "characters": e.data["characters"],
                    "pointer": e.kind == "way_pointed",
                }
                for e in logged
                if e.kind in _SHOWN
            ]
            kind, text = _described(action.action)
            if shown or kind not in ("other", "result", "read"):
                yield Moment(line, kind, text, shown)


def _described(action: event.Action) -> tuple[str, str]:
    match action:
        case event.Start():
            return "start", action.history
        case event.Prompt():
            return "prompt", action.text
        case event.Command():
            return "command", action.line
        case event.Edit():
            return "edit", ", ".join(change.path for change in action.changes)
        case event.Read():
            return "read", action.path
        case event.Result() if action.call:
            return _described(action.call)
        case event.Result():
            return "result", ""
    return "other", ""


def totals(moments: Sequence[Moment]) -> dict[str, Any]:
    characters: Counter[str] = Counter()
    times: Counter[str] = Counter()
    for injection in (shown for moment in moments for shown in moment.shown):
        characters[injection["way"]] += injection["characters"]
        times[injection["way"]] += 1
    by_kind = {}
    for kind in sorted({moment.kind for moment in moments}):
        of_kind = [moment for moment in moments if moment.kind == kind]
        by_kind[kind] = {
            "events": len(of_kind),
            "injected_on": sum(bool(moment.shown) for moment in of_kind),
            "characters": sum(moment.characters for moment in of_kind),
        }
    return {
        "characters": characters.total(),
        "by_way": {w: {"times": times[w], "characters": n} for w, n in characters.most_common()},
        "by_kind": by_kind,
    }
