"""Claude Code's transcript."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ways_runtime.hosts.claude import rows
from ways_runtime.hosts.shared.lines import LinesTranscript
from ways_runtime.hosts.shared.payload import Payload
from ways_runtime.hosts.transcript import Arrived, Dropped, Erased, News, Usage
from ways_runtime.text.said import own_words

_NEWS_NEEDLES = (b"hook_additional_context", b'"user"', b'"popAll"', b"blocked by hook")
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
        if rows.is_compaction(row):
            return Usage(0)
        reply = rows.reply(row)
        if not reply.part("usage").fields:
            return None
        return Usage(rows.input_tokens(reply.part("usage")), has_long_window(reply.text("model")))

    def prose_in(self, row: Payload) -> str:
        if not self._is_own(row):
            return ""
        return rows.text(rows.reply(row))

    def is_human_turn(self, row: Payload) -> bool:
        return self._is_own(row) and rows.is_human_turn(row)

    def opening_message(self) -> str:
        row = self.first_row()
        if not rows.is_human_turn(row):
            return ""
        return rows.text(row.part("message"))

    def skills_loaded(self) -> set[str]:
        names = set()
        for _, row in self.rows_backwards(_SKILL_NEEDLES, _SKILL_BYTES):
            if rows.is_compaction(row):
                break
            if self._is_own(row):
                calls = (own for own in rows.blocks(row, "tool_use") if own.text("name") == "Skill")
                names |= {call.part("input").text("skill") for call in calls}
                names |= set(_TYPED_SKILL.findall(rows.text(row.part("message"))))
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
                texts.append(own_words(rows.text(row)))
            elif rows.is_withdrawn_prompt(row):
                texts.clear()
        return list(filter(None, texts)), end

    def news(self, offset: int) -> tuple[list[News], int]:
        found, end = self.rows_after(offset, _NEWS_NEEDLES)
        return [own for start, row in found for own in self._news_in(row, start)], end

    def guidance_held(self) -> tuple[str, ...]:
        """What hooks have injected since the last compaction, less what a rewind took away."""
        held: list[Arrived] = []
        boundaries = self.rows_backwards((b"compact_boundary",))
        start = next((start for start, row in boundaries if rows.is_compaction(row)), 0)
        for news in self.news(start)[0]:
            if isinstance(news, Arrived):
                held.append(news)
            elif isinstance(news, Erased):
                held = [own for own in held if own.offset < news.offset]
        return tuple(own.text for own in held)

    def _news_in(self, row: Payload, start: int) -> Iterator[News]:
        if not self._is_own(row):
            return
        if rows.hook_text(row):
            yield Arrived(rows.hook_text(row), start)
        elif rows.is_withdrawn_prompt(row):
            prompt = row.text("content").partition("Original prompt: ")[2]
            yield Dropped(prompt=own_words(prompt), offset=start)
        elif rows.is_human_turn(row) and "parentUuid" in row.fields:
            yield from self._rewind_before(row, start)
        for result in rows.blocks(row, "tool_result"):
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
            yield Erased(erased_from, own_words(rows.text(turn.part("message"))))

    def _is_own(self, row: Payload) -> bool:
        """Older versions wrote a subagent's rows among its parent's."""
        return self.is_subagents or not row.fields.get("isSidechain")
