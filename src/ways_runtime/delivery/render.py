"""The text that stands for a way, fitted into what a host passes on whole."""

import math
import re
from pathlib import Path

from ways_runtime.library.documents.sections import Section
from ways_runtime.library.way import Way
from ways_runtime.text.safe import SizeLimit, one_line

SEPARATOR = "\n\n"
POINTERS_HEADING = "Open any of these that bears on the work:"
_HEADINGS_CHARS = 50
_SENTENCE_CHARS = 80
_MIN_MACRO_UNITS = 2000
_MACRO_CUT = "\n[Cut to fit.]"
_FENCE_OR_HEADING = re.compile(r"^(?:(```|~~~)|#{1,6} )", re.MULTILINE)


class Budget:
    """The room in one reply. Texts are shown in the order of their places, and pointers last."""

    def __init__(self, limit: SizeLimit) -> None:
        self._limit = limit
        self._texts: list[tuple[float, str]] = []
        self._pointers: list[str] = []
        self._left = limit.units + len(SEPARATOR)

    def take(self, text: str, place: float = math.inf) -> bool:
        """Add the text whole, or not at all."""
        if self._spend(text + SEPARATOR):
            self._texts.append((place, text))
            return True
        return False

    def take_pointer(self, line: str) -> bool:
        if self._spend(f"{line}\n" if self._pointers else f"{POINTERS_HEADING}\n{line}{SEPARATOR}"):
            self._pointers.append(line)
            return True
        return False

    def _spend(self, text: str) -> bool:
        cost = self._limit.measure(text)
        if cost > self._left:
            return False
        self._left -= cost
        return True

    @property
    def text(self) -> str:
        texts = [text for _, text in sorted(self._texts, key=lambda placed: placed[0])]
        if self._pointers:
            texts.append("\n".join([POINTERS_HEADING, *self._pointers]))
        return SEPARATOR.join(texts)


def quotation(section: Section) -> str:
    """Every line is marked, so that nothing in it can pass for our words or the user's."""
    source = f"Quoted from this repository, {section.place} {_headings(section)}".rstrip()
    return "\n".join([f"{source}:", *(f"> {line}".rstrip() for line in section.body.splitlines())])


def pointer_to(section: Section, sentence: str) -> str:
    return (
        f"{section.place} {_headings(section)}".rstrip()
        + f": {one_line(sentence, _SENTENCE_CHARS)}"
    )


def pointer_to_file(way: Way, project: Path) -> str:
    """For guidance that did not fit. Empty if it lies where the agent may not read."""
    if isinstance(way, Section):
        return pointer_to(way, way.body)
    if not way.source.is_relative_to(project) or not way.root.confined_to or way.macro:
        return ""
    about = one_line(way.description or way.body, _SENTENCE_CHARS)
    return f"{one_line(str(way.source.relative_to(project)))}: {about}"


def _headings(section: Section) -> str:
    """The nearest two, or the nearest alone if they are long."""
    both = " > ".join(section.headings[-2:])
    return one_line(both if len(both) <= _HEADINGS_CHARS else section.headings[-1], _HEADINGS_CHARS)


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
