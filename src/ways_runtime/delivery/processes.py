"""Running shell scripts side by side, under one deadline."""

import os
import selectors
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

_MOST_OUTPUT_BYTES = 64 * 1024


@dataclass(frozen=True)
class Finished:
    status: int | None
    """None if it was killed."""
    output: bytes


def run_scripts(
    scripts: Sequence[tuple[Path, Path]],
    stdin: bytes,
    environment: Mapping[str, str],
    seconds: float,
) -> list[Finished]:
    """Each script comes with the folder to run it in."""
    deadline = time.monotonic() + seconds
    with ExitStack() as stack:
        selector = stack.enter_context(selectors.DefaultSelector())
        processes = [
            _start(script, stdin, folder, environment, stack) for script, folder in scripts
        ]
        outputs = dict.fromkeys(processes, b"")
        for process in processes:
            assert process.stdout
            selector.register(process.stdout, selectors.EVENT_READ, process)
        while selector.get_map() and (left := deadline - time.monotonic()) > 0:
            for key, _ in selector.select(left):
                more = os.read(key.fd, _MOST_OUTPUT_BYTES)
                outputs[key.data] = (outputs[key.data] + more)[:_MOST_OUTPUT_BYTES]
                if not more:
                    selector.unregister(key.fileobj)
        results = [Finished(_status(process, deadline), outputs[process]) for process in processes]
        # A child that still holds the pipe has outstayed the limit, even if its parent has not.
        for key in selector.get_map().values():
            _kill_group(key.data)
    return results


def _start(
    script: Path, stdin: bytes, folder: Path, environment: Mapping[str, str], stack: ExitStack
) -> subprocess.Popen[bytes]:
    # A file, since a script that never reads its input would block the writer of a pipe.
    given = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    given.write(stdin)
    given.seek(0)
    process = subprocess.Popen(
        [shutil.which("bash", path=environment["PATH"]) or "/bin/bash", script],
        stdin=given,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        cwd=folder,
        env={**environment, "CLAUDE_PROJECT_DIR": str(folder), "PWD": str(folder)},
        start_new_session=True,
    )
    stack.enter_context(process)
    stack.callback(lambda: None if process.poll() is not None else _kill_group(process))
    return process


def _status(process: subprocess.Popen[bytes], deadline: float) -> int | None:
    with suppress(subprocess.TimeoutExpired):
        return process.wait(max(deadline - time.monotonic(), 0))
    return None


def _kill_group(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
