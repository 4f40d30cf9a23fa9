"""Making any string safe to encode, measure, print, or put in a Markdown table."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def well_formed(text: str) -> str:
    """JSON can carry half a surrogate pair, which tokenizers and SQLite both refuse."""
    if text.isascii():
        return text
    return text.encode(errors="replace").decode()


def utf16_units(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def printable(text: str) -> str:
    """Control characters spelled out, so that a user's text cannot drive a terminal."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], well_formed(text))


def one_line(text: str, most: int | None = None) -> str:
    line = printable(" ".join(text.split()))
    if most is None or len(line) <= most:
        return line
    return line[: most - 1] + "…"


@dataclass(frozen=True)
class SizeLimit:
    units: int
    encoding: str = "utf-16-le"

    def measure(self, text: str) -> int:
        return len(text.encode(self.encoding, "replace")) // self._bytes_a_unit

    def head(self, text: str, units: int) -> str:
        kept = text.encode(self.encoding, "replace")[: self._bytes_a_unit * max(units, 0)]
        return kept.decode(self.encoding, "ignore")

    @property
    def _bytes_a_unit(self) -> int:
        return len(" ".encode(self.encoding))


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
