"""An installation in a scratch folder, and a fair way to time things against each other."""

import json
import os
import random
import re
import subprocess
import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil

REPOSITORY = Path(__file__).parents[1]
BUNDLE = REPOSITORY / "data" / "bundle"

_GUIDANCE = re.compile(b"additionalContext|additional_context")

Rows = Iterator[list[str]]
Payload = Mapping[str, object]


@dataclass(frozen=True)
class Timing:
    p50: float
    p95: float

    @classmethod
    def of(cls, milliseconds: np.ndarray) -> "Timing":
        return cls(*np.percentile(milliseconds, [50, 95]).tolist())

    def __str__(self) -> str:
        return f"{self.p50:.1f}, {self.p95:.1f}"


@dataclass(frozen=True)
class Installation:
    project: Path
    environment: dict[str, str]
    command: str

    def payload(self, fields: Payload) -> bytes:
        """In a new session, so that whatever matches is claimed and written, not suppressed."""
        return json.dumps(
            {"session_id": uuid.uuid4().hex, "cwd": str(self.project), **fields}
        ).encode()

    def hook(
        self, fields: Payload, *, fires: bool | None, sessions: Iterator[str] | None = None
    ) -> Callable[[], object]:
        names = sessions or iter(lambda: uuid.uuid4().hex, None)
        template = self.payload({**fields, "session_id": "SESSION"})

        def call() -> None:
            done = subprocess.run(
                ["sh", "-c", self.command],
                input=template.replace(b"SESSION", next(names).encode(), 1),
                stdout=subprocess.PIPE,
                env=self.environment,
                check=True,
            )
            # A hook that had broken would be very quick.
            if fires is not None and bool(_GUIDANCE.search(done.stdout)) != fires:
                raise RuntimeError(
                    f"unexpected answer to {template[:200]!r}: {done.stdout[:200]!r}"
                )

        return call

    @property
    def home(self) -> Path:
        return Path(self.environment["WAYS_HOME"])

    def resident(self) -> psutil.Process:
        return psutil.Process(int(next(self.home.glob("run/*.pid")).read_text()))

    def reply_to(self, fields: Payload) -> str:
        """The hook's whole output. It must exit 0."""
        command = ["sh", "-c", self.command]
        return subprocess.check_output(
            command, input=self.payload(fields), env=self.environment
        ).decode()

    def reply_to_prompt(self, prompt: str) -> str:
        return self.reply_to({"hook_event_name": "UserPromptSubmit", "prompt": prompt})

    def ways(self, *arguments: str) -> str:
        return subprocess.check_output(
            ["ways", *arguments],
            cwd=self.project,
            env=self.environment,
            text=True,
            stderr=subprocess.PIPE,
        )


@contextmanager
def installed(folder: Path, config: str = "", bundle: Path = BUNDLE) -> Iterator[Installation]:
    home, claude, project = (folder / name for name in ("home", "claude", "project"))
    for path in (home, project):
        path.mkdir(parents=True)
    (home / "config.yaml").write_text(config)
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("WAYS_", "CLAUDE_"))}
    environment = {**inherited, "WAYS_HOME": str(home), "CLAUDE_CONFIG_DIR": str(claude)}
    # So that the skills of whoever runs this play no part.
    environment["HOME"] = str(folder)
    subprocess.run(["ways", "install", bundle], env=environment, check=True, capture_output=True)
    hooks = json.loads((claude / "settings.json").read_text())["hooks"]
    installation = Installation(project, environment, hooks["Stop"][0]["hooks"][0]["command"])
    try:
        yield installation
    finally:
        installation.ways("stop")


def interleaved(
    actions: Mapping[str, Callable[[], object]], rounds: int, warm_up: int = 5
) -> dict[str, np.ndarray]:
    """Milliseconds. Each round runs every action once, in a new order, so noise hits all alike."""
    shuffler = random.Random(0)
    times: dict[str, list[float]] = {name: [] for name in actions}
    for _ in range(warm_up + rounds):
        for name in shuffler.sample(list(actions), len(actions)):
            started = time.perf_counter()
            actions[name]()
            times[name].append(1000 * (time.perf_counter() - started))
    return {name: np.array(measured[warm_up:]) for name, measured in times.items()}


def until(condition: Callable[[], bool]) -> float:
    """The seconds that pass before it holds."""
    started = time.perf_counter()
    while not condition():
        if time.perf_counter() - started > 300:
            raise TimeoutError("it never happened")
        time.sleep(0.05)
    return time.perf_counter() - started


def write_transcript(path: Path, size: int) -> str:
    """Earlier turns fill it to `size` bytes. The last turn is always the same."""
    usage = {"input_tokens": 12, "cache_read_input_tokens": 41_000}

    def turn(result: str) -> str:
        said = [{"type": "text", "text": "I will check how the pods are doing first."}]
        rows = [
            {"type": "user", "message": {"content": "see what is wrong with staging"}},
            {"type": "assistant", "message": {"model": "m", "content": said, "usage": usage}},
            {"type": "user", "message": {"content": [{"type": "tool_result", "content": result}]}},
        ]
        return "".join(json.dumps(row) + "\n" for row in rows)

    earlier = turn("a line of output\n" * 200)
    path.write_text(earlier * (size // len(earlier)) + turn("ok"))
    return str(path)
