"""The installed hook command, timed from outside."""

import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.harness import (
    BUNDLE,
    Installation,
    Payload,
    Rows,
    Timing,
    installed,
    interleaved,
    write_transcript,
)
from ways_runtime.embedding.encoder import OnnxEncoder
from ways_runtime.matching.query import Query
from ways_runtime.matching.turn_texts import TurnTexts
from ways_runtime.settings import READ_ONLY_COMMANDS
from ways_runtime.text.excerpt import TextSizes

ROUNDS = 200
_SMALL_TRANSCRIPT = 50_000
NO_POSTCHECK = "ways:\n  security/secrets/leaks: false\n"
REFERENCE = "fire_rule: reference\n"
BARE_PYTHON = partial(subprocess.run, [sys.executable, "-I", "-S", "-c", "pass"])

_ONE = "this test is flaky on CI, find out why"
_FOUR = (
    "The checkout test fails about one run in five. It started after the last upgrade. "
    "Find out what makes it flaky. Then add an index for the slow orders query."
)
_PROSE = "I will check how the pods are doing first."
COMMAND = {"command": "kubectl rollout restart deploy/api", "description": "Restart the pods"}


@dataclass(frozen=True)
class Case:
    payload: Payload
    fires: bool | None = False
    embeds: Sequence[str] = ()
    embeds_when_fitted: Sequence[str] = ()


def fitted_texts(query: Query) -> list[str]:
    return TurnTexts.of(query, TextSizes(), READ_ONLY_COMMANDS).all


def _prompt(text: str) -> Case:
    """It answers the last turn of the transcript."""
    query = Query("prompt", text, _PROSE)
    surface = query.excerpt(TextSizes())
    chunks = surface.chunks(TextSizes())
    texts = [surface.text, *(chunks if len(chunks) > 1 else ())]
    payload = {"hook_event_name": "UserPromptSubmit", "prompt": text}
    return Case(payload, True, texts, fitted_texts(query))


def _tool(event: str, name: str, given: Payload) -> Payload:
    return {"hook_event_name": event, "tool_name": name, "tool_input": given}


_BASH = Query("bash", COMMAND["command"], _PROSE, COMMAND["description"])
CASES = {
    "One-sentence prompt": _prompt(_ONE),
    "Four-sentence prompt": _prompt(_FOUR),
    "Bash call": Case(
        _tool("PreToolUse", "Bash", COMMAND),
        True,
        [_BASH.excerpt(TextSizes()).text],
        fitted_texts(_BASH),
    ),
    "File edit": Case(_tool("PreToolUse", "Edit", {"file_path": "/srv/app/Dockerfile"}), True),
    "PostToolUse": Case(_tool("PostToolUse", "Bash", COMMAND)),
    "Stop": Case({"hook_event_name": "Stop", "last_assistant_message": "The index is added."}),
}
SCORED = ("One-sentence prompt", "Four-sentence prompt", "Bash call")


def action(installation: Installation, case: Case, transcript: str) -> Callable[[], object]:
    return installation.hook({**case.payload, "transcript_path": transcript}, fires=case.fires)


def warm_calls(scratch: Path) -> Rows:
    transcript = write_transcript(scratch / "transcript.jsonl", _SMALL_TRANSCRIPT)
    encoder = OnnxEncoder(BUNDLE / "en")
    with (
        installed(scratch / "a", REFERENCE + NO_POSTCHECK) as plain,
        installed(scratch / "b", REFERENCE) as checking,
    ):
        actions = {name: action(plain, case, transcript) for name, case in CASES.items()}
        with_postcheck = "PostToolUse, with the starter's postcheck"
        actions[with_postcheck] = action(checking, CASES["PostToolUse"], transcript)
        hooks = list(actions)
        actions["python"] = BARE_PYTHON
        for name in SCORED:
            actions[f"encode {name}"] = partial(encoder.encode, CASES[name].embeds)
        times = interleaved(actions, ROUNDS)
    yield from against_floors(hooks, times)


def against_floors(hooks: Sequence[str], times: dict[str, np.ndarray]) -> Rows:
    yield ["Case", "Hook p50, p95 (ms)", "Floor p50 (ms)", "p50 / floor", "p95 / floor"]
    for name in hooks:
        hook = Timing.of(times[name])
        floor = Timing.of(times["python"] + times.get(f"encode {name}", 0)).p50
        yield [
            name,
            str(hook),
            f"{floor:.1f}",
            f"{hook.p50 / floor:.2f}",
            f"{hook.p95 / floor:.2f}",
        ]


def fitted_rule(scratch: Path) -> Rows:
    transcript = write_transcript(scratch / "transcript.jsonl", _SMALL_TRANSCRIPT)
    encode = OnnxEncoder(BUNDLE / "tuned").encode
    with installed(scratch) as fitted:
        actions = {name: action(fitted, CASES[name], transcript) for name in SCORED}
        actions["python"] = BARE_PYTHON
        for name in SCORED:
            actions[f"encode {name}"] = partial(encode, CASES[name].embeds_when_fitted)
        times = interleaved(actions, ROUNDS)
    yield from against_floors(SCORED, times)


def first_call(scratch: Path) -> Rows:
    script = [sys.executable, Path(__file__).with_name("plain_script.py"), BUNDLE, _ONE]
    with installed(scratch) as installation:
        alone = Installation(
            installation.project,
            {**installation.environment, "WAYS_RESIDENT": "0"},
            installation.command,
        )
        actions: dict[str, Callable[[], object]] = {
            "sentence-transformers script": partial(
                subprocess.run, script, check=True, capture_output=True
            ),
            "First call, which starts the resident": action(installation, _prompt(_ONE), ""),
            "Any call with WAYS_RESIDENT=0": action(alone, _prompt(_ONE), ""),
        }
        rounds = []
        for _ in range(8):
            rounds.append(interleaved(actions, rounds=1, warm_up=0))
            installation.ways("stop")
    times = {
        name: Timing.of(np.concatenate([of_round[name] for of_round in rounds[1:]]))
        for name in actions
    }
    baseline = times["sentence-transformers script"].p50
    yield ["Case", "p50, p95 (ms)", "Times quicker than the script"]
    yield from (
        [name, str(timing), f"{baseline / timing.p50:.1f}"] for name, timing in times.items()
    )


def large_inputs(scratch: Path) -> Rows:
    small = write_transcript(scratch / "small.jsonl", _SMALL_TRANSCRIPT)
    large = write_transcript(scratch / "large.jsonl", 100 * 2**20)
    log = "".join(
        f"12:00:{n % 60:02} INFO worker-{n % 7} took job {n} in 3 ms\n" for n in range(25_000)
    )
    filling = f"{_FOUR} The retry helper in the payments client swallows timeouts. " * 2
    with installed(scratch / "a", NO_POSTCHECK) as installation:
        pairs = {
            f"100 MB transcript: {name}": [
                action(installation, CASES[name], t) for t in (small, large)
            ]
            for name in ("One-sentence prompt", "Bash call", "PostToolUse")
        }
        pairs["1 MB prompt, against one that fills the budget"] = [
            action(installation, _prompt(text), small)
            for text in (filling[:440], f"{_ONE}?\n{log}"[: 2**20])
        ]
        actions = {f"{name} {side}": pair[side] for name, pair in pairs.items() for side in (0, 1)}
        times = {
            name: Timing.of(measured)
            for name, measured in interleaved(actions, ROUNDS // 2).items()
        }
    yield ["Case", "Small p50, p95 (ms)", "Large p50, p95 (ms)", "Ratio of p50"]
    for name in pairs:
        before, after = times[f"{name} 0"], times[f"{name} 1"]
        yield [name, str(before), str(after), f"{after.p50 / before.p50:.2f}"]
