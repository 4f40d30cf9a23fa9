import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.claude import assistant_row
from support.files import write_rows
from ways_runtime.hosts.claude.transcript import ClaudeTranscript


def human(content, **flags):
    return {"type": "user", "message": {"content": content}, **flags}


def queued(content):
    return {"type": "queue-operation", "operation": "enqueue", "content": content}


def result(size):
    return human([{"type": "tool_result", "content": "é" * size}])


ROWS = st.lists(
    st.builds(assistant_row, st.just("said"), st.integers(1, 10**6))
    | st.builds(assistant_row, st.just("made up"), st.just(0), st.just("<synthetic>"))
    | st.builds(queued, st.sampled_from(["one", "two 🎉"]))
    | st.builds(result, st.sampled_from([0, 8000, 8192, 40_000]))
    | st.sampled_from([human("hello"), [], {"type": "assistant", "message": "usage"}]),
    max_size=12,
)


@pytest.fixture
def transcript(tmp_path):
    return lambda *rows: ClaudeTranscript(str(write_rows(tmp_path / "t.jsonl", *rows)))


def test_usage_is_the_last_real_replys_and_rows_are_never_added_up(transcript):
    reply = assistant_row("a", 5000)
    assert transcript(reply, reply, assistant_row("", 0, "<synthetic>")).usage().tokens == 5000


def test_a_compaction_leaves_no_usage(transcript):
    boundary = {"type": "system", "subtype": "compact_boundary"}
    assert transcript(assistant_row("a", 5000), boundary).usage().tokens == 0


@pytest.mark.parametrize(
    "not_human",
    [
        result(5),
        human("x", isMeta=True),
        human("x", isCompactSummary=True),
        human("<system-reminder>x"),
    ],
)
def test_prose_reaches_back_to_the_last_human_turn(transcript, not_human):
    before, one, two = (assistant_row(text, 1) for text in ("before", "one", "two"))
    turn = human([{"type": "text", "text": "go"}])
    assert transcript(before, turn, one, not_human, two).prose_since_human_turn() == "one\n\ntwo"


def test_a_queued_message_is_a_string_or_blocks_or_absent(transcript):
    rows = map(queued, ["a", [{"type": "text", "text": "b"}], None, "<task-notification>"])
    assert transcript(*rows).queued_messages(0)[0] == ["a", "b"]


def test_with_no_usable_offset_only_the_current_turn_is_read(transcript):
    both = transcript(queued("old"), human("go"), queued("new"))
    assert both.queued_messages(None)[0] == both.queued_messages(10**9)[0] == ["new"]


@pytest.mark.parametrize("path", ["", ".", "missing.jsonl", "a\0b"])
def test_a_transcript_that_is_not_there_says_nothing(path):
    assert ClaudeTranscript(path).usage() is None
    assert ClaudeTranscript(path).queued_messages(None) == ([], 0)


def test_a_huge_transcript_is_not_read_whole(tmp_path):
    path = tmp_path / "t.jsonl"
    with path.open("w") as file:
        file.seek(2**40)  # A terabyte of hole, which no reader could get through.
        file.write(f"\n{json.dumps(assistant_row('a', 7))}\n{json.dumps(queued('b'))}\n")
    huge = ClaudeTranscript(str(path))
    assert (huge.usage().tokens, huge.prose_since_human_turn()) == (7, "a")
    assert huge.queued_messages(0)[0] == ["b"]


@given(ROWS, st.lists(st.floats(0, 1), max_size=4))
def test_reading_while_it_is_written_agrees_with_reading_it_whole(rows, pauses):
    content = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()
    messages, offset = [], 0
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "t.jsonl")
        for share in [*sorted(pauses), 1]:
            path.write_bytes(content[: int(share * len(content))])
            found, offset = ClaudeTranscript(str(path)).queued_messages(offset)
            messages += found
        path.write_bytes(content + b'{"type": "assistant", "message": {"usage": {"inp')
        usage = ClaudeTranscript(str(path)).usage()

    assert messages == [row["content"] for row in rows if "operation" in row]
    replies = [row["message"]["usage"] for row in rows if "some-model" in str(row)]
    expected = sum(replies[-1].values()) - replies[-1]["output_tokens"] if replies else None
    assert (usage and usage.tokens) == expected


def test_the_position_is_the_last_iterations_and_not_their_sum(transcript):
    reply = assistant_row("a", 9000)
    reply["message"]["usage"]["iterations"] = [{"input_tokens": 4000}, {"input_tokens": 5000}]
    assert transcript(reply).usage().tokens == 5000


def test_a_subagents_inline_rows_are_not_the_parents(transcript):
    inline = [human("a task"), assistant_row("the subagent's", 9000)]
    read = transcript(
        assistant_row("mine", 5000), *({**row, "isSidechain": True} for row in inline)
    )
    assert (read.usage().tokens, read.prose_since_human_turn()) == (5000, "mine")
