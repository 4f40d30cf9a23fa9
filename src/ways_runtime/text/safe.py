"""Making any string safe to encode, measure and print."""

import re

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
