"""One hook call, as the client sends it."""

import marshal
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self


@dataclass(frozen=True)
class Call:
    id: str
    host: str
    folder: str
    environment: Mapping[str, str]
    payload: bytes
    deadline: float
    """When the client stops waiting, as a Unix time."""

    @classmethod
    def decode(cls, request: bytes) -> Self:
        # Marshal is safe here: both ends are one user's, and run the same installed copy.
        call, host, folder, variables, payload, deadline = marshal.loads(request)
        environment = {_text(name): _text(value) for name, value in variables.items()}
        return cls(call, host, os.fsdecode(folder), environment, payload, deadline)


def _text(raw: bytes) -> str:
    """As `os.fsdecode` does in a worker, at a third of the cost for a hundred variables."""
    return raw.decode("utf-8", "surrogateescape")
