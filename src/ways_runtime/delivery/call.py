"""One hook call, as the client sends it."""

import marshal
import os
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Self

# Kept back from anything that waits, for claiming and replying.
_CLOSING_SECONDS = 0.7


@dataclass(frozen=True)
class Call:
    id: str
    host: str
    folder: str
    environment: Mapping[str, str]
    payload: bytes
    deadline: float
    """When the client stops waiting, as a Unix time."""
    is_rehearsal: bool = False
    """In a rehearsal, no script is run and no judge is asked."""
    is_to_resident: bool = False

    @property
    def seconds_left(self) -> float:
        return max(self.deadline - _CLOSING_SECONDS - time.time(), 0)

    @classmethod
    def decode(cls, request: bytes, *, is_to_resident: bool = False) -> Self:
        # Marshal is safe here: both ends are one user's, and run the same installed copy.
        call, host, folder, variables, payload, deadline = marshal.loads(request)
        sent = (call, host, os.fsdecode(folder), _Variables(variables), payload, deadline)
        return cls(*sent, is_to_resident=is_to_resident)


class _Variables(Mapping[str, str]):
    """Decoded when read, since a call reads five of a hundred."""

    def __init__(self, raw: Mapping[bytes, bytes]) -> None:
        self._raw = raw

    def __getitem__(self, name: str) -> str:
        return os.fsdecode(self._raw[os.fsencode(name)])

    def __iter__(self) -> Iterator[str]:
        return map(os.fsdecode, self._raw)

    def __len__(self) -> int:
        return len(self._raw)
