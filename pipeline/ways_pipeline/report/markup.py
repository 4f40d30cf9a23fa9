"""Markdown and TSV in which users' text stays text."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from ways_runtime.text.safe import one_line

_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}
# An underscore inside a word, as in most identifiers, is not markup.
_MARKUP = re.compile(r"[\\`*\[\]|$~<>&@#]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")


def plain(text: object, most: int | None = None) -> str:
    line = one_line(str(text), most)
    return _MARKUP.sub(lambda found: _ENTITIES.get(found[0], f"\\{found[0]}"), line)


def number(value: float | None, interval: Sequence[float] | None = None, digits: int = 3) -> str:
    if value is None:
        return "–"
    if interval:
        bounds = f" ({interval[0]:.{digits}f}–{interval[1]:.{digits}f})"
    else:
        bounds = ""
    return f"{value:.{digits}f}{bounds}"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Cells are escaped; the header is ours."""
    lines = [header, ["---"] * len(header), *([plain(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def write_tsv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Sorted, so that a diff shows only what changed."""
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        writer.writerows([header, *sorted([_cell(cell) for cell in row] for row in rows)])


def _cell(value: object) -> str:
    text = one_line(str(value))
    # A spreadsheet would take it for a formula.
    if text.startswith(("=", "+", "-", "@")):
        return f"'{text}"
    return text
