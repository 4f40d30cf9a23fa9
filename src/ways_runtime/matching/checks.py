"""When a check speaks: sooner the longer ago its way was shown, and less each time."""

import math

REGEX_MATCH = 3.0
_FARTHEST = 30
_ANCHOR_DISTANCE = 5


def distance(scans_since_shown: int | None) -> int:
    if scans_since_shown is None:
        return _FARTHEST
    return min(scans_since_shown, _FARTHEST)


def check_score(match: float, distance: int, earlier_fires: int) -> float:
    return match * (1 + math.log(distance + 1)) / (earlier_fires + 1)


def needs_anchor(distance: int) -> bool:
    return distance >= _ANCHOR_DISTANCE
