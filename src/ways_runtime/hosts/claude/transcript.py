"""Claude Code's transcript and its rows, and the history that a fork starts with."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ways_runtime.hosts.payload import Payload
from ways_runtime.hosts.transcript import (
    Arrived,
    DeliveryChange,
    Dropped,
    Erased,
    LinesTranscript,
    Usage,
)
from ways_runtime.text.said import own_words

_DELIVERY_NEEDLES = (b"hook_additional_context", b'"user"', b'"popAll"', b"blocked by hook")
_SKILL_NEEDLES = (b'"Skill"', b"<command-name>", b"compact_boundary")
# The hook sees a skill being loaded, so this is only for what came before it, as in a fork.
_SKILL_BYTES = 256 * 1024
_TYPED_SKILL = re.compile(r"<command-name>/?([^<]+)</command-name>")


def has_long_window(model: str) -> bool:
    return model.lower().endswith("[1m]")


@dataclass(frozen=True)
class ClaudeTranscript(LinesTranscript):
    is_subagents: bool = False

    usage_needles = (b'"usage"', b"compact_boundary")
    speech_needles = (b'"assistant"', b'"user"')

    def of_subagent(self, agent: str) -> "ClaudeTranscript":
        if not self.path or "/" in agent:
            return ClaudeTranscript("")
        path = f"{self.path.removesuffix('.jsonl')}/subagents/agent-{agent}.jsonl"
        return ClaudeTranscript(path, is_subagents=True)

    def usage_in(self, row: Payload) -> Usage | None:
        if not self._is_own(row):
            return None
        if is_compaction(row):
            return Usage(0)
        reply = model_reply(row)
        if not reply.part("usage").fields:
            return None
        return Usage(input_tokens(reply.part("usage")), has_long_window(reply.text("model")))

    def prose_in(self, row: Payload) -> str:
        if not self._is_own(row):
            return ""
        return message_text(model_reply(row))

    def human_words(self, row: Payload) -> str:
        return own_words(message_text(row.part("message")))

    def is_human_turn(self, row: Payload) -> bool:
        return self._is_own(row) and is_human_turn(row)

    def opening_message(self) -> str:
        row = self.first_row()
        if not is_human_turn(row):
            return ""
        return message_text(row.part("message"))

    def skills_loaded(self) -> set[str]:
        names = set()
        for _, row in self.rows_backwards(_SKILL_NEEDLES, _SKILL_BYTES):
            if is_compaction(row):
                break
            if self._is_own(row):
                calls = (
                    block for block in blocks_of(row, "tool_use") if block.text("name") == "Skill"
                )
                names |= {call.part("input").text("skill") for call in calls}
                names |= set(_TYPED_SKILL.findall(message_text(row.part("message"))))
        return names

    def queued_messages(self, offset: int | None) -> tuple[list[str], int]:
        """With no offset, or one that the file has shrunk under, the current turn is read."""
        if offset is None or offset > self.size:
            earlier = self.rows_backwards((b'"user"',))
            offset = next((start for start, row in earlier if self.is_human_turn(row)), 0)
        found, end = self.rows_after(offset, (b'"queue-operation"',))
        texts = []
        for _, row in found:
            if row.text("type") == "queue-operation" and row.text("operation") == "enqueue":
                texts.append(own_words(message_text(row)))
            elif is_withdrawn_prompt(row):
                texts.clear()
        return list(filter(None, texts)), end

    def delivery_changes(self, offset: int) -> tuple[list[DeliveryChange], int]:
        found, end = self.rows_after(offset, _DELIVERY_NEEDLES)
        return [change for start, row in found for change in self._changes_in(row, start)], end

    def guidance_held(self) -> tuple[str, ...]:
        """What hooks have injected since the last compaction, less what a rewind took away."""
        held: list[Arrived] = []
        boundaries = self.rows_backwards((b"compact_boundary",))
        start = next((start for start, row in boundaries if is_compaction(row)), 0)
        for change in self.delivery_changes(start)[0]:
            if isinstance(change, Arrived):
                held.append(change)
            elif isinstance(change, Erased):
                held = [arrival for arrival in held if arrival.offset < change.offset]
        return tuple(message.text for message in held)

    def _changes_in(self, row: Payload, start: int) -> Iterator[DeliveryChange]:
        if not self._is_own(row):
            return
        if hook_text(row):
            yield Arrived(hook_text(row), start)
        elif is_withdrawn_prompt(row):
            prompt = row.text("content").partition("Original prompt: ")[2]
            yield Dropped(prompt=own_words(prompt), offset=start)
        elif is_human_turn(row) and "parentUuid" in row.fields:
            yield from self._rewind_before(row, start)
        for result in blocks_of(row, "tool_result"):
            # A refused call ends in an error, with none of its hook's text ahead of it.
            if result.fields.get("is_error") and result.text("tool_use_id"):
                yield Dropped(result.text("tool_use_id"))

    def _rewind_before(self, turn: Payload, start: int) -> Iterator[Erased]:
        """A rewind leaves no row. The next turn just names a parent from before another turn."""
        parent = turn.text("parentUuid")
        needles = (b'"user"', parent.encode() or b'"user"')
        skipped_a_turn, erased_from = False, 0
        for offset, row in replace(self, written=start).rows_backwards(needles):
            if parent and row.text("uuid") == parent:
                erased_from = offset + 1
                break
            skipped_a_turn = skipped_a_turn or self.is_human_turn(row)
        if skipped_a_turn:
            yield Erased(erased_from, own_words(message_text(turn.part("message"))))

    def _is_own(self, row: Payload) -> bool:
        """Older versions wrote a subagent's rows among its parent's."""
        return self.is_subagents or not row.fields.get("isSidechain")


_USAGE_KEYS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


def model_reply(row: Payload) -> Payload:
    """The message of a row that a model wrote. Claude Code makes up `<synthetic>` ones."""
    message = row.part("message")
    if row.text("type") == "assistant" and message.text("model") != "<synthetic>":
        return message
    return Payload({})


def input_tokens(usage: Payload) -> int:
    """Where a reply took several requests, the totals are their sum and not a position."""
    last = [usage, *usage.parts("iterations")][-1]
    return sum(map(last.count, _USAGE_KEYS))


def message_text(message: Payload) -> str:
    """Its content is a string, or a list of blocks."""
    blocks = (
        block.text("text") for block in message.parts("content") if block.text("type") == "text"
    )
    return (message.text("content") or "\n\n".join(blocks)).strip()


def blocks_of(row: Payload, kind: str) -> list[Payload]:
    return [block for block in row.part("message").parts("content") if block.text("type") == kind]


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
    if blocks_of(row, "tool_result"):
        return False
    said = message_text(row.part("message"))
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


_MOST_CONVERSATIONS_TRIED = 20


def inherited_guidance(transcript: ClaudeTranscript, context_tokens: int) -> tuple[str, ...]:
    """A fork made from the command line has no transcript yet, so its parent's is read."""
    if transcript.size:
        return transcript.guidance_held()
    with suppress(OSError, ValueError):
        siblings = Path(transcript.path).parent.glob("*.jsonl")
        newest_first = sorted(siblings, key=lambda path: -path.stat().st_mtime)
        for path in newest_first[:_MOST_CONVERSATIONS_TRIED]:
            parent = ClaudeTranscript(str(path))
            if context_tokens and _final_tokens(parent) == context_tokens:
                return parent.guidance_held()
    return ()


def _final_tokens(transcript: ClaudeTranscript) -> int:
    for _, row in transcript.rows_backwards((b'"usage"',)):
        usage = model_reply(row).part("usage")
        if usage.fields:
            return input_tokens(usage) + usage.count("output_tokens")
    return 0
