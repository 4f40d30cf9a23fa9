"""Who is asked to judge: a hosted model through its maker's library, or the user's own client."""

import json
import os
import queue
import shutil
import subprocess
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from importlib import import_module
from importlib.util import find_spec
from typing import Any, TypeVar

from ways_runtime import values
from ways_runtime.delivery.judge import ANSWER_SCHEMA, INSTRUCTIONS, JudgeError
from ways_runtime.limits import CLIENT_JUDGE_SECONDS, JUDGE_SECONDS
from ways_runtime.problems import InvalidError
from ways_runtime.settings import Settings

OWN_CLIENT = "claude"
T = TypeVar("T")

_MOST_ANSWER_TOKENS = 1024
_FLAGGED = "the server's moderation flagged this input"


@dataclass(frozen=True)
class _Engine:
    package: str
    client: str
    base_url: str
    model: str


_ENGINES = {
    "anthropic": _Engine("anthropic", "Anthropic", "https://api.anthropic.com", "claude-haiku-4-5"),
    # Its quick models come and go too often for one to be the default.
    "openai": _Engine("openai", "OpenAI", "https://api.openai.com/v1", ""),
    "openrouter": _Engine(
        "openai", "OpenAI", "https://openrouter.ai/api/v1", "anthropic/claude-haiku-4.5"
    ),
}


@dataclass(frozen=True)
class ClientJudge:
    """One completion by Claude Code, with the user's own login, and no tools, hooks or history."""

    model: str
    environment: Mapping[str, str] = field(repr=False)
    address = "Claude Code, with your own login"
    veto_seconds = CLIENT_JUDGE_SECONDS

    @classmethod
    def of(cls, settings: Settings, environment: Mapping[str, str]) -> "ClientJudge":
        return cls(settings.gate_model or "haiku", environment)

    def obstacle(self) -> str | None:
        if self._program():
            return None
        return "`gate.engine` is `claude`, which is not on PATH; install it, or name another engine"

    def preload(self) -> None:
        """It starts afresh for each question."""

    def ask(self, question: str, seconds: float) -> str:
        program = self._program()
        if not program:
            raise JudgeError("`claude` is not on PATH")
        instructions = f"{INSTRUCTIONS} Reply with JSON alone, as in {json.dumps(ANSWER_SCHEMA)}"
        command = [program, "-p", "--safe-mode", "--tools", "", "--no-session-persistence"]
        command += ["--system-prompt", instructions, f"--model={self.model}"]
        # That variable would tell it that it runs inside another session.
        variables = {k: v for k, v in self.environment.items() if k != "CLAUDECODE"}
        try:
            done = subprocess.run(
                command,
                input=question.encode(errors="replace"),
                capture_output=True,
                cwd="/",
                env=variables,
                timeout=seconds,
            )
        except subprocess.TimeoutExpired:
            raise JudgeError("no answer in time") from None
        except OSError as error:
            raise JudgeError(f"`claude` did not start ({error.strerror})") from None
        if done.returncode:
            raise JudgeError(f"`claude` exited with {done.returncode}; check that it is logged in")
        return done.stdout.decode(errors="replace")

    def _program(self) -> str | None:
        """A relative folder in PATH would run a program of the project's."""
        folders = filter(os.path.isabs, self.environment.get("PATH", "").split(os.pathsep))
        return shutil.which(OWN_CLIENT, path=os.pathsep.join(folders))


@dataclass(frozen=True)
class HostedJudge:
    package: str
    client: str
    base_url: str
    model: str
    key: str = field(repr=False)
    veto_seconds = JUDGE_SECONDS

    @classmethod
    def of(cls, settings: Settings, key: str) -> "HostedJudge":
        engine = _ENGINES[settings.gate_engine]
        base_url = settings.gate_base_url or engine.base_url
        if engine.package == "anthropic":
            # That client adds the version itself.
            base_url = base_url.rstrip("/").removesuffix("/v1")
        return cls(
            engine.package, engine.client, base_url, settings.gate_model or engine.model, key
        )

    @property
    def address(self) -> str:
        return self.base_url

    def obstacle(self) -> str | None:
        if not self.model:
            return "the judge has no model; set `gate.model` to one that answers in two seconds"
        if not find_spec(self.package):
            cause = f"the judge has a key file, but `{self.package}` is not installed"
            return f"{cause}; install ways-runtime with `[judge]`"
        return None

    def preload(self) -> None:
        """The clients take a second or more to import, which a first prompt need not wait for."""
        with suppress(JudgeError):
            _within(0, lambda: import_module(self.package))

    def ask(self, question: str, seconds: float) -> str:
        """Its time includes importing the client."""
        if not self.model:
            raise JudgeError("`gate.model` is not set")
        deadline = time.monotonic() + seconds
        client = _within(seconds, lambda: self._connect(seconds))
        if self.package == "anthropic":
            send = self._ask_anthropic
        else:
            send = self._ask_openai
        # Closing the client ends a request that we have given up on.
        with client:
            return _within(deadline - time.monotonic(), lambda: send(client, question))

    def _connect(self, seconds: float) -> Any:
        connect = getattr(import_module(self.package), self.client)
        return connect(api_key=self.key, base_url=self.base_url, max_retries=0, timeout=seconds)

    def _ask_anthropic(self, client: Any, question: str) -> str:
        reply = client.messages.create(
            model=self.model,
            max_tokens=_MOST_ANSWER_TOKENS,
            system=INSTRUCTIONS,
            messages=[{"role": "user", "content": question}],
            output_config={"format": {"type": "json_schema", "schema": ANSWER_SCHEMA}},
        )
        _raise_error_in_body(reply)
        if reply.stop_reason != "end_turn":
            raise JudgeError("the model refused, or was cut off", is_lasting=False)
        return "".join(block.text for block in reply.content if block.type == "text")

    def _ask_openai(self, client: Any, question: str) -> str:
        schema = {"name": "verdicts", "strict": True, "schema": ANSWER_SCHEMA}
        reply = client.chat.completions.create(
            model=self.model,
            max_completion_tokens=_MOST_ANSWER_TOKENS,
            messages=[
                {"role": "system", "content": INSTRUCTIONS},
                {"role": "user", "content": question},
            ],
            response_format={"type": "json_schema", "json_schema": schema},
        )
        _raise_error_in_body(reply)
        choice = reply.choices[0]
        _raise_error_in_body(choice)
        if choice.finish_reason != "stop" or choice.message.refusal:
            raise JudgeError("the model refused, or was cut off", is_lasting=False)
        return str(choice.message.content)


def _raise_error_in_body(reply: object) -> None:
    error = getattr(reply, "error", None)
    if error:
        code = error.get("code") if isinstance(error, dict) else None
        status = code if isinstance(code, int) else None
        if _is_about_this_input(error):
            raise JudgeError(_FLAGGED, is_lasting=False)
        named = f"error {status}" if status else "an error"
        raise JudgeError(f"the server reported {named} inside an HTTP 200", status)


def _is_about_this_input(error: object) -> bool:
    """OpenRouter's moderation answers 403, as it does for a key that may not be used."""
    details = error.get("metadata") if isinstance(error, dict) else None
    return isinstance(details, dict) and bool({"flagged_input", "reasons"} & details.keys())


def _seconds_to_wait(headers: Mapping[str, str]) -> float | None:
    with suppress(InvalidError):
        return values.number(headers.get("retry-after-ms", "")) / 1000
    with suppress(InvalidError):
        return values.number(headers.get("retry-after", ""))
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time()
    return None


def _within(seconds: float, work: Callable[[], T]) -> T:
    """A client's timeout is for each read, so a slow drip would outlast it. This one is whole."""
    outcome: queue.SimpleQueue[T | JudgeError] = queue.SimpleQueue()

    def attempt() -> None:
        try:
            outcome.put(work())
        except Exception as error:
            outcome.put(_described(error))

    threading.Thread(target=attempt, daemon=True).start()
    try:
        result = outcome.get(timeout=max(seconds, 0))
    except queue.Empty:
        raise JudgeError("no answer in time") from None
    if isinstance(result, JudgeError):
        raise result
    return result


def _described(error: Exception) -> JudgeError:
    if isinstance(error, JudgeError):
        return error
    if isinstance(error, ImportError):
        return JudgeError("its client is not installed; install ways-runtime with `[judge]`")
    response = getattr(error, "response", None)
    if _is_about_this_input(getattr(error, "body", None)):
        return JudgeError(_FLAGGED, is_lasting=False)
    if response is not None:
        status = response.status_code
        return JudgeError(f"HTTP {status}", status, _seconds_to_wait(response.headers))
    return JudgeError(f"the request failed with {type(error).__name__}")
