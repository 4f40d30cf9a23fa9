"""Markdown in which users' text stays text."""

import re
from collections.abc import Iterable, Sequence

from ways_runtime.text.safe import one_line

_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}
# An underscore inside a word, as in most identifiers, is not markup.
_MARKUP = re.compile(r"[\\`*\[\]|$~<>&@#]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")


def plain(text: object, most: int | None = None) -> str:
    line = one_line(str(text), most)
    return _MARKUP.sub(lambda found: _ENTITIES.get(found[0], f"\\{found[0]}"), line)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Cells are escaped; the header is ours."""
    lines = [header, ["---"] * len(header), *([plain(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
