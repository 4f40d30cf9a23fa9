"""The report's numbers, and TSV in which users' text stays text."""

import csv
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from ways_runtime.text.safe import one_line, plain, table


def number(value: float | None, interval: Sequence[float] | None = None, digits: int = 3) -> str:
    if value is None:
        return "–"
    if interval:
        bounds = f" ({interval[0]:.{digits}f}–{interval[1]:.{digits}f})"
    else:
        bounds = ""
    return f"{value:.{digits}f}{bounds}"


def verdict_blocks(verdicts: Sequence[Mapping[str, str]]) -> Iterator[str]:
    """Whether the build ships, and each verdict, with the failures first."""
    failed = [verdict["subject"] for verdict in verdicts if verdict["result"] == "FAIL"]
    if failed:
        yield f"**This build is refused.** See {', '.join(map(plain, dict.fromkeys(failed)))}."
    else:
        yield "**This build ships.**"
    in_order = sorted(verdicts, key=lambda verdict: verdict["result"] != "FAIL")
    rows = ((verdict["subject"], verdict["result"], verdict["detail"]) for verdict in in_order)
    yield table(["Subject", "Verdict", "Detail"], rows)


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
