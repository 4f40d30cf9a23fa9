"""A payload, a transcript's row or a host's settings. A field of the wrong type is absent."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ways_runtime.files import read_text
from ways_runtime.hosts.json_text import JsonText
from ways_runtime.limits import FILE_BYTES
from ways_runtime.problems import Problems
from ways_runtime.text.safe import well_formed

_PLAUSIBLE_WINDOWS = range(1000, 2**40)


@dataclass(frozen=True)
class Payload:
    fields: Mapping[str, Any]
    raw: bytes = b""

    @classmethod
    def parse(cls, raw: bytes) -> "Payload":
        try:
            return cls(_object(json.loads(raw.decode("utf-8-sig", "replace"), strict=False)), raw)
        except (ValueError, RecursionError):
            return cls({})

    @classmethod
    def of_file(cls, path: Path) -> "Payload":
        """A host's JSON file, which may have comments. Empty if it cannot be read."""
        return cls.parse(JsonText(read_text(path, Problems(), FILE_BYTES) or "").plain.encode())

    def text(self, key: str) -> str:
        value = self.fields.get(key)
        if not isinstance(value, str):
            return ""
        return well_formed(value).replace("\0", " ")

    def part(self, key: str) -> "Payload":
        return Payload(_object(self.fields.get(key)))

    def parts(self, key: str) -> list["Payload"]:
        found = self.fields.get(key)
        if not isinstance(found, list):
            return []
        return [Payload(_object(item)) for item in found]

    def texts(self, key: str) -> list[str]:
        found = self.fields.get(key)
        return [item for item in found if isinstance(item, str)] if isinstance(found, list) else []

    def count(self, key: str) -> int:
        value = self.fields.get(key)
        if not isinstance(value, int):
            return 0
        return min(max(value, 0), _PLAUSIBLE_WINDOWS.stop)

    def window(self, key: str) -> int | None:
        size = self.fields.get(key)
        if isinstance(size, int) and size in _PLAUSIBLE_WINDOWS:
            return size
        return None


def _object(value: object) -> Mapping[str, Any]:
    if isinstance(value, dict):
        return value
    return {}
