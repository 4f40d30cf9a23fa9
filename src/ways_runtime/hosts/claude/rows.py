"""The rows of Claude Code's transcript. One of an unexpected shape is simply empty."""

import json
from contextlib import suppress
from typing import Any

from ways_runtime.text.safe import well_formed
from ways_runtime.text.said import own_words

Row = dict[str, Any]


def parse(line: bytes) -> Row:
    with suppress(ValueError, RecursionError):
        row = json.loads(line)
        if isinstance(row, dict):
            return row
    return {}


def message(row: Row) -> Row:
    found = row.get("message")
    if isinstance(found, dict):
        return found
    return {}


def reply(row: Row) -> Row:
    """The message of a row that a model wrote. Claude Code makes up `<synthetic>` ones."""
    real = row.get("type") == "assistant" and message(row).get("model") != "<synthetic>"
    if real:
        return message(row)
    return {}


def blocks(content: object) -> list[Row]:
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    if isinstance(content, list):
        return [b for b in content if isinstance(b, dict)]
    return []


def text(content: object) -> str:
    texts = (block.get("text") for block in blocks(content) if block.get("type") == "text")
    return well_formed("\n\n".join(own for own in texts if isinstance(own, str)).strip())


def is_human_turn(row: Row) -> bool:
    if row.get("type") != "user" or row.get("isMeta") or row.get("isCompactSummary"):
        return False
    content = message(row).get("content")
    is_result = any(block.get("type") == "tool_result" for block in blocks(content))
    said = text(content)
    # A turn with no text at all is a pasted image.
    return not is_result and (not said or bool(own_words(said)))


def is_compaction(row: Row) -> bool:
    return row.get("type") == "system" and row.get("subtype") == "compact_boundary"
