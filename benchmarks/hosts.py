"""A warm call from each coding agent, in a conversation that has gained a turn since the last."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.harness import BUNDLE, Installation, Payload, Rows, installed, interleaved
from benchmarks.hooks import (
    BARE_PYTHON,
    CASES,
    COMMAND,
    NO_POSTCHECK,
    ROUNDS,
    against_floors,
    fitted_texts,
)
from ways_runtime.embedding.encoder import OnnxEncoder
from ways_runtime.hosts.command import hook_command
from ways_runtime.hosts.host import host_named
from ways_runtime.matching.query import Query

_WARM_UP = 5
_PROMPT, _COMMAND = CASES["One-sentence prompt"], CASES["Bash call"]
_ASKED, _SAID = "see what is wrong with staging", "I will check how the pods are doing first."
_TOKENS = 41_000
_COMMAND_WITHOUT_DESCRIPTION = fitted_texts(Query("bash", COMMAND["command"], _SAID))


def _codex_row(kind: str, **payload: object) -> Payload:
    return {"type": kind, "payload": payload}


_TURNS: dict[str, list[Payload]] = {
    "claude": [
        {"type": "user", "message": {"content": _ASKED}},
        {"type": "assistant", "message": {"content": _SAID, "usage": {"input_tokens": _TOKENS}}},
    ],
    "codex": [
        _codex_row("response_item", role="user", content=[{"text": _ASKED}]),
        _codex_row("response_item", role="assistant", content=[{"text": _SAID}]),
        _codex_row(
            "event_msg", type="token_count", info={"last_token_usage": {"input_tokens": _TOKENS}}
        ),
    ],
    "gemini": [
        {"type": "user", "content": _ASKED},
        {"type": "gemini", "content": _SAID, "tokens": {"input": _TOKENS}},
    ],
    "opencode": [],
    "cursor": [],
    "copilot": [],
}
_PROMPTS: dict[str, Payload] = {
    "gemini": {"hook_event_name": "BeforeAgent"},
    "cursor": {"hook_event_name": "beforeSubmitPrompt"},
}
_COMMANDS: dict[str, Payload] = {
    "gemini": {"hook_event_name": "AfterTool", "tool_name": "run_shell_command"},
    "copilot": {"hook_event_name": "PostToolUse"},
    "cursor": {"hook_event_name": "preToolUse", "tool_name": "Shell"},
    "opencode": {"hook_event_name": "PostToolUse", "tool_name": "bash", "prose": _SAID},
}


def each_host(scratch: Path) -> Rows:
    encode = OnnxEncoder(BUNDLE / "tuned").encode
    hooks: dict[str, Callable[[], object]] = {}
    floors: dict[str, Callable[[], object]] = {"python": BARE_PYTHON}
    with installed(scratch, NO_POSTCHECK) as installation:
        for host, turn in _TURNS.items():
            of_host = replace(installation, command=hook_command(installation.environment, host))
            for kind, case, changes in (
                ("prompt", _PROMPT, _PROMPTS),
                ("command", _COMMAND, _COMMANDS),
            ):
                name = f"{host_named(host).title}: {kind}"
                payload = {**case.payload, **changes.get(host, {})}
                rows, texts = turn, case.embeds_when_fitted
                if kind == "prompt":
                    # Only some hosts have a transcript, so no prompt follows a response.
                    rows, texts = [*turn, *turn[:1]], texts[:1]
                hooks[name] = _after_a_turn(
                    of_host, payload, scratch / f"{host}-{kind}.jsonl", rows
                )
                if (host, kind) == ("codex", "command"):
                    texts = _COMMAND_WITHOUT_DESCRIPTION
                floors[f"encode {name}"] = partial(encode, texts)
        times = interleaved(hooks | floors, ROUNDS, _WARM_UP)
    yield from against_floors(list(hooks), times)


def _after_a_turn(
    installation: Installation, payload: Payload, transcript: Path, turn: list[Payload]
) -> Callable[[], object]:
    """Each call has a session that began while the transcript was empty."""
    sessions = [f"{transcript.stem}-{number}" for number in range(_WARM_UP + ROUNDS)]
    where = {"transcript_path": str(transcript)}
    start = {**where, "hook_event_name": "SessionStart", "source": "resume"}
    begin = installation.hook(start, fires=None, sessions=iter(sessions))
    for _ in sessions:
        begin()
    transcript.write_text("".join(f"{json.dumps(row)}\n" for row in turn))
    return installation.hook({**payload, **where}, fires=True, sessions=iter(sessions))
