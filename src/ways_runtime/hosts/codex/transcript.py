"""Codex's transcript, which it calls a rollout. Each row is a `type` and a `payload`."""

from ways_runtime.hosts.shared.lines import LinesTranscript
from ways_runtime.hosts.shared.payload import Payload
from ways_runtime.hosts.transcript import Usage
from ways_runtime.text.said import own_words

# Codex gives the project's standing instructions in a message from the user.
_INSTRUCTIONS = ("# AGENTS.md instructions", "<user_instructions>", "<turn_aborted>")


class CodexTranscript(LinesTranscript):
    usage_needles = (b'"token_count"', b'"compacted"')
    speech_needles = (b'"assistant"', b'"user"')

    def usage_in(self, row: Payload) -> Usage | None:
        if is_compaction(row):
            return Usage(0)
        info = row.part("payload").part("info")
        if row.part("payload").text("type") != "token_count" or not info.fields:
            return None
        tokens = info.part("last_token_usage").count("input_tokens")
        return Usage(tokens, window=info.window("model_context_window"))

    def prose_in(self, row: Payload) -> str:
        return _message(row, "assistant")

    def is_human_turn(self, row: Payload) -> bool:
        return bool(human_words(row))

    def task_name(self) -> str:
        """Of the subagent whose transcript this is."""
        return self.first_row().part("payload").text("agent_path").rpartition("/")[2]


def is_compaction(row: Payload) -> bool:
    return row.text("type") == "compacted"


def human_words(row: Payload) -> str:
    said = _message(row, "user")
    if said.startswith(_INSTRUCTIONS):
        return ""
    return own_words(said)


def _message(row: Payload, role: str) -> str:
    message = row.part("payload")
    if row.text("type") != "response_item" or message.text("role") != role:
        return ""
    return "\n\n".join(block.text("text") for block in message.parts("content")).strip()
