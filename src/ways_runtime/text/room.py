"""A limit on the size of a text, in the units that its reader counts."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Room:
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
