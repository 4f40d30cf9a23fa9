"""Claude Code's hook payload. Every field is optional, and one of the wrong type is absent."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ways_runtime.text.safe import well_formed


@dataclass(frozen=True)
class Payload:
    fields: Mapping[str, Any]

    @classmethod
    def parse(cls, raw: bytes) -> "Payload":
        try:
            return cls._of(json.loads(raw.decode("utf-8-sig", "replace"), strict=False))
        except (ValueError, RecursionError):
            return cls({})

    @classmethod
    def _of(cls, value: object) -> "Payload":
        return cls(value if isinstance(value, dict) else {})

    def text(self, key: str) -> str:
        value = self.fields.get(key)
        return well_formed(value).replace("\0", " ") if isinstance(value, str) else ""

    def part(self, key: str) -> "Payload":
        return self._of(self.fields.get(key))

    @property
    def event(self) -> str:
        return self.text("hook_event_name")

    @property
    def model(self) -> str:
        return self.text("model") or self.part("model").text("id")

    @property
    def window(self) -> int | None:
        size = self.part("context_window").fields.get("context_window_size")
        return size if isinstance(size, int) and 1000 <= size < 2**40 else None
