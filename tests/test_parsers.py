"""No parser of ours raises or hangs, or does work that grows faster than its input."""

import json
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.files import write_rows
from support.parsers import PARSERS
from support.programs import REPOSITORY, run
from ways_runtime.hosts.host import host_named
from ways_runtime.registry import HOSTS

KEYS = st.sampled_from(
    [
        "type",
        "message",
        "content",
        "usage",
        "payload",
        "info",
        "role",
        "text",
        "tool_input",
        "command",
        "file_path",
        "item",
        "id",
        "attachment",
        "tokens",
        "toolCalls",
        "args",
        "$patch",
        "removeIds",
        "$rewindTo",
        "parentUuid",
        "uuid",
        "changes",
        "name",
        "input",
        "edits",
        "prompt",
        "source",
        "model",
        "agent_id",
        "tool_response",
        "iterations",
    ]
)
WORDS = st.sampled_from(
    [
        "user",
        "assistant",
        "gemini",
        "system",
        "tool_use",
        "tool_result",
        "Bash",
        "Write",
        "Skill",
        "Agent",
        "apply_patch",
        "fork",
        "token_count",
        "response_item",
        "FileChange",
        "CommandExecution",
        "hook_additional_context",
    ]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=5),
    max_leaves=15,
)
ROWS = st.dictionaries(KEYS, VALUES, max_size=6)
COMMON = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "SubagentStart", "Stop")
HEEDED = dict.fromkeys(HOSTS, COMMON) | {
    "gemini": ("SessionStart", "BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent"),
    "cursor": ("sessionStart", "beforeSubmitPrompt", "preToolUse", "postToolUse"),
    "copilot": (*(name for name in COMMON if name != "SubagentStart"), "PreCompact"),
}
# For each transcript, a last reply that says "Done." with 7 tokens in use.
LAST_ROWS = {
    "claude": [
        {"type": "assistant", "message": {"content": "Done.", "usage": {"input_tokens": 7}}}
    ],
    "codex": [
        {"type": "response_item", "payload": {"role": "assistant", "content": [{"text": "Done."}]}},
        {"payload": {"type": "token_count", "info": {"last_token_usage": {"input_tokens": 7}}}},
    ],
    "gemini": [{"type": "gemini", "content": "Done.", "tokens": {"input": 7}}],
}
EVENTS = st.sampled_from(sorted({name for names in HEEDED.values() for name in names}))


@pytest.mark.parametrize("name", PARSERS)
@given(data=st.data())
def test_any_text_is_parsed_or_refused_and_does_not_swell(name, data):
    parser = PARSERS[name]
    pieces = st.sampled_from(parser.pieces) | st.text(max_size=3)
    text = "".join(data.draw(st.lists(pieces, max_size=20)))
    assert len(str(parser.parse(text))) < 2000 + 1000 * len(text)


@pytest.mark.parametrize("name", PARSERS)
def test_each_parser_finds_what_is_there(name):
    text, found = PARSERS[name].sample
    assert found in str(PARSERS[name].parse(text))


@pytest.mark.parametrize("name", HOSTS)
@given(event=EVENTS, tool=WORDS, fields=ROWS)
def test_any_payload_is_an_event_of_its_name_or_none(name, event, tool, fields):
    payload = json.dumps({**fields, "hook_event_name": event, "tool_name": tool})
    read = host_named(name).read(payload.encode(), {})
    assert (read and read.name) == (event if event in HEEDED[name] else None)


@pytest.mark.parametrize("name", ["claude", "codex", "gemini"])
@given(rows=st.lists(ROWS, max_size=6))
def test_any_transcript_is_read_to_its_end(tmp_path_factory, name, rows):
    path = write_rows(tmp_path_factory.getbasetemp() / f"{name}.jsonl", *rows, *LAST_ROWS[name])
    payload = {"hook_event_name": "SessionStart", "transcript_path": str(path)}
    transcript = host_named(name).read(json.dumps(payload).encode(), {}).transcript
    assert transcript.usage().tokens == 7
    assert transcript.prose_since_human_turn().endswith("Done.")
    assert transcript.delivery_changes(0)[1] in (0, transcript.size)
    assert transcript.queued_messages(0)[1] in (0, transcript.size)
    assert all(isinstance(skill, str) for skill in transcript.skills_loaded())
    assert all(line <= len(rows) + 2 for line, _ in host_named(name).saved_events(path))


@pytest.mark.parametrize("name", PARSERS)
@pytest.mark.processes
def test_a_long_run_of_any_piece_does_not_hang(name):
    """Work that grew with the square of these texts would take many times the limit."""
    program = f"from support.parsers import PARSERS; PARSERS[{name!r}].parse_long_runs()"
    run(sys.executable, "-c", program, cwd=REPOSITORY / "tests", timeout=120)
