"""Fitting guidance into what a host passes on whole."""

import re
from pathlib import Path

from ways_runtime.text.safe import utf16_units

SEPARATOR = "\n\n"
_MIN_MACRO_UNITS = 2000
_MACRO_CUT = "\n[Cut to fit.]"
_FENCE_OR_HEADING = re.compile(r"^(?:(```|~~~)|#{1,6} )", re.MULTILINE)


class Budget:
    def __init__(self, room: int) -> None:
        self._texts: list[str] = []
        self._left = room

    def take(self, text: str) -> bool:
        """Add the text whole, or not at all."""
        cost = utf16_units(text) + (len(SEPARATOR) if self._texts else 0)
        if cost > self._left:
            return False
        self._texts.append(text)
        self._left -= cost
        return True

    @property
    def text(self) -> str:
        return SEPARATOR.join(self._texts)


def render(
    body: str, source: Path, room: int, macro: str = "", *, macro_first: bool = False
) -> str:
    """A way's text. One that a whole reply could not hold is cut, and says where the rest is."""
    if macro:
        room -= len(SEPARATOR)
        allowed = max(room - utf16_units(body), _MIN_MACRO_UNITS)
        if utf16_units(macro) > allowed:
            macro = _whole_sections(_head(macro, allowed - len(_MACRO_CUT))) + _MACRO_CUT
        room -= utf16_units(macro)
    if utf16_units(body) > room:
        pointer = f"{SEPARATOR}[Cut to fit. The rest is in {source}]"
        body = _whole_sections(_head(body, room - utf16_units(pointer))) + pointer
    parts = (macro, body) if macro_first else (body, macro)
    return SEPARATOR.join(filter(None, parts))


def _head(text: str, units: int) -> str:
    return text.encode("utf-16-le")[: 2 * max(units, 0)].decode("utf-16-le", "ignore")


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
