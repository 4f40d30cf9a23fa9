"""The resident's memory over many requests, and its CPU use when there are none."""

import itertools
import json
import marshal
import os
import socket
import time
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path

from benchmarks.harness import REPOSITORY, Installation, Payload, Rows, installed

REQUESTS = 10_000
_MARKS = (1000, 5000, REQUESTS)
_IDLE_SECONDS = 20
_MODES = {"English": "", "Localized": "language: de"}


def resident_memory(scratch: Path) -> Rows:
    yield [
        "Mode",
        *(f"RSS after {mark:,} (MB)" for mark in _MARKS),
        f"CPU in {_IDLE_SECONDS} s idle",
    ]
    for mode, config in _MODES.items():
        with installed(scratch / mode, config) as installation:
            installation.hook({"hook_event_name": "SessionStart"}, fires=True)()
            resident, sizes = installation.resident(), []
            for done, payload in enumerate(itertools.islice(_payloads(), REQUESTS), 1):
                send(installation, {**payload, "session_id": str(done // 50)})
                if done in _MARKS:
                    sizes.append(f"{resident.memory_info().rss / 1e6:.0f}")
            before = sum(resident.cpu_times()[:2])
            time.sleep(_IDLE_SECONDS)
            yield [mode, *sizes, f"{sum(resident.cpu_times()[:2]) - before:.2f} s"]


def _payloads() -> Iterator[Payload]:
    """Every labelled turn, in all languages, with the events that would surround it."""
    files = sorted((REPOSITORY / "data" / "probes").glob("turns-*.jsonl"))
    lines = [line for path in files for line in path.read_text().splitlines() if line[0] == "{"]
    for turn in itertools.cycle(map(json.loads, lines)):
        if "command" in turn:
            given = {"command": turn["command"], "description": turn.get("prompt", "")}
            yield {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": given}
        else:
            yield {"hook_event_name": "Stop", "last_assistant_message": turn.get("response", "")}
            yield {"hook_event_name": "UserPromptSubmit", "prompt": turn["prompt"]}


def send(installation: Installation, payload: Payload) -> None:
    """As the client would, without starting ten thousand of them."""
    environment = {os.fsencode(k): os.fsencode(v) for k, v in installation.environment.items()}
    request = (
        str(time.time_ns()),
        "claude",
        b"/",
        environment,
        installation.payload(payload),
        time.time() + 8,
    )
    run = Path(installation.environment["WAYS_HOME"], "run")
    with chdir(run), socket.socket(socket.AF_UNIX) as connection:
        connection.connect(next(run.glob("*.sock")).name)
        connection.sendall(marshal.dumps(request))
        connection.shutdown(socket.SHUT_WR)
        with connection.makefile("rb") as reply:
            if not reply.readline().endswith(b"\n"):
                raise RuntimeError("the resident did not answer")
