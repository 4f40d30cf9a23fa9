"""The rows of Claude Code's transcript."""

from ways_runtime.hosts.shared.payload import Payload
from ways_runtime.text.said import own_words

_USAGE_KEYS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


def reply(row: Payload) -> Payload:
    """The message of a row that a model wrote. Claude Code makes up `<synthetic>` ones."""
    message = row.part("message")
    if row.text("type") == "assistant" and message.text("model") != "<synthetic>":
        return message
    return Payload({})


def input_tokens(usage: Payload) -> int:
    """Where a reply took several requests, the totals are their sum and not a position."""
    last = [usage, *usage.parts("iterations")][-1]
    return sum(map(last.count, _USAGE_KEYS))


def text(message: Payload) -> str:
    """Its content is a string, or a list of blocks."""
    blocks = (own.text("text") for own in message.parts("content") if own.text("type") == "text")
    return (message.text("content") or "\n\n".join(blocks)).strip()


def blocks(row: Payload, kind: str) -> list[Payload]:
    return [own for own in row.part("message").parts("content") if own.text("type") == kind]


def hook_text(row: Payload) -> str:
    attachment = row.part("attachment")
    if attachment.text("type") != "hook_additional_context":
        return ""
    content = attachment.fields.get("content")
    if isinstance(content, list):
        return "\n".join(map(str, content))
    return attachment.text("content")


def is_human_turn(row: Payload) -> bool:
    if row.text("type") != "user" or row.fields.get("isMeta") or row.fields.get("isCompactSummary"):
        return False
    if blocks(row, "tool_result"):
        return False
    said = text(row.part("message"))
    # A turn with no text at all is a pasted image.
    return not said or bool(own_words(said))


def is_compaction(row: Payload) -> bool:
    return row.text("type") == "system" and row.text("subtype") == "compact_boundary"


def is_withdrawn_prompt(row: Payload) -> bool:
    """The user took it back from the queue, or another hook blocked it."""
    if row.text("type") == "queue-operation":
        return row.text("operation") == "popAll"
    blocked = row.text("content").startswith("UserPromptSubmit operation blocked by hook")
    return row.text("type") == "system" and blocked
