"""One session's events, arranged for reading."""

from collections.abc import Sequence
from typing import Any

from ways_runtime.session.events import FIRES, Event

_GROUPS = {
    "way_fired": "fires",
    "way_redisclosed": "fires",
    "check_fired": "checks",
    "way_keyword_gated": "gated",
    "way_suppressed": "suppressed",
    "way_lost": "suppressed",
    "way_judged": "judged",
    "judge_call": "judge_calls",
    "gate_fallback": "judge_calls",
    "way_nearmiss": "near_misses",
    "error": "errors",
}


def semantic_fires(events: Sequence[Event], max_score: float | None) -> list[dict[str, Any]]:
    """Lowest score first, since those are the doubtful ones."""
    fires = [
        {
            "score": event.data["score"],
            "way": event.way,
            "trigger_channel": event.channel,
            "surface": event.data.get("surface", ""),
            "won_chunk": event.data.get("won_chunk"),
            "turn": event.turn,
        }
        for event in events
        if event.kind in FIRES and event.channel.startswith("semantic:")
        if max_score is None or event.data["score"] <= max_score
    ]
    return sorted(fires, key=lambda fire: fire["score"])


def by_turn(events: Sequence[Event]) -> list[dict[str, Any]]:
    """Turn 0 is whatever came before the first prompt."""
    turns: dict[int, dict[str, Any]] = {}
    for event in events:
        group = _GROUPS.get(event.kind)
        if group:
            empty = {"turn": event.turn, **{name: list[Any]() for name in _GROUPS.values()}}
            turns.setdefault(event.turn, empty)[group].append(event.as_json())
    return [turns[turn] for turn in sorted(turns)]
