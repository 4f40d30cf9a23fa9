"""The report's numbers, and TSV in which users' text stays text."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

from ways_runtime.text.safe import one_line


def number(value: float | None, interval: Sequence[float] | None = None, digits: int = 3) -> str:
    if value is None:
        return "–"
    if interval:
        bounds = f" ({interval[0]:.{digits}f}–{interval[1]:.{digits}f})"
    else:
        bounds = ""
    return f"{value:.{digits}f}{bounds}"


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
