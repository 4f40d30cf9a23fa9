"""The history that a forked conversation starts with. Its payload does not name the parent."""

from contextlib import suppress
from pathlib import Path

from ways_runtime.hosts.claude import rows
from ways_runtime.hosts.claude.transcript import ClaudeTranscript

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
        usage = rows.reply(row).part("usage")
        if usage.fields:
            return rows.input_tokens(usage) + usage.count("output_tokens")
    return 0
