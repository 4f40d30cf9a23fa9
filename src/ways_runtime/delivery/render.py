"""The text that stands for a way, fitted into what a host passes on whole."""

import re
from pathlib import Path

from ways_runtime.hosts.host import Host
from ways_runtime.library.way import Way
from ways_runtime.text.safe import SizeLimit, one_line

SEPARATOR = "\n\n"
_MIN_MACRO_UNITS = 2000
_MACRO_CUT = "\n[Cut to fit.]"
_FENCE_OR_HEADING = re.compile(r"^(?:(```|~~~)|#{1,6} )", re.MULTILINE)


class Budget:
    def __init__(self, limit: SizeLimit) -> None:
        self._limit = limit
        self._texts: list[str] = []
        self._left = limit.units

    def take(self, text: str) -> bool:
        """Add the text whole, or not at all."""
        cost = self._limit.measure(text) + (len(SEPARATOR) if self._texts else 0)
        if cost > self._left:
            return False
        self._texts.append(text)
        self._left -= cost
        return True

    @property
    def text(self) -> str:
        return SEPARATOR.join(self._texts)


def render(
    body: str, source: Path, limit: SizeLimit, macro: str = "", *, macro_first: bool = False
) -> str:
    """A way's text. One that a whole reply could not hold is cut, and says where the rest is."""
    left = limit.units
    if macro:
        left -= len(SEPARATOR)
        allowed = max(left - limit.measure(body), _MIN_MACRO_UNITS)
        if limit.measure(macro) > allowed:
            macro = _whole_sections(limit.head(macro, allowed - len(_MACRO_CUT))) + _MACRO_CUT
        left -= limit.measure(macro)
    if limit.measure(body) > left:
        pointer = f"{SEPARATOR}[Cut to fit. The rest is in {source}]"
        body = _whole_sections(limit.head(body, left - limit.measure(pointer))) + pointer
    parts = (macro, body) if macro_first else (body, macro)
    return SEPARATOR.join(filter(None, parts))


def _whole_sections(head: str) -> str:
    """Up to the last heading. Failing one that keeps much, up to the last paragraph or line."""
    end, in_code = 0, False
    for found in _FENCE_OR_HEADING.finditer(head):
        if found[1]:
            in_code = not in_code
        elif not in_code:
            end = found.start()
    ends = (end, head.rfind(SEPARATOR), head.rfind("\n"))
    return head[: next((end for end in ends if end > len(head) / 10), len(head))].rstrip()


_NAME_CHARS = 100


def text_of(way: Way, host: Host) -> str:
    if way.skill is None:
        return way.body
    how = f"read {way.source} and follow it. The paths in it are relative to its folder."
    known_as = host.skill_name(way)
    if known_as:
        how = f"load `{known_as}` with the {host.skill_tool} tool. It lies at {way.source}"
    return (
        f"The skill `{one_line(way.skill.name, _NAME_CHARS)}` may apply here. "
        f"{way.skill.description}\n\nIf it does, {how}"
    )
