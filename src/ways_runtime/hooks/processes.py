"""Finding and ending resident processes. Each holds a lock on its pid file while it lives."""

import fcntl
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from ways_runtime.hooks import client


@contextmanager
def take_over(pid_file: Path) -> Iterator[None]:
    """A predecessor still alive has lost its socket or is stuck, and only holds memory."""
    with pid_file.open("a+") as file:
        _end_holder(file)
        file.truncate(0)
        file.write(str(os.getpid()))
        file.flush()
        yield


def run_folder() -> Path:
    environment = dict(os.environb)
    environment[b"WAYS_HOME"] = client.ways_home(environment, os.getcwdb())
    return Path(os.fsdecode(client.run_folder(environment)))


def running() -> list[int]:
    pids = []
    for pid_file in _pid_files():
        with pid_file.open() as file:
            pid = _holder(file)
            if pid:
                pids.append(pid)
    return pids


def stop_all() -> list[int]:
    """Every version's. Returns once they are gone."""
    stopped = []
    for pid_file in _pid_files():
        pid_file.with_suffix(".sock").unlink(missing_ok=True)
        with pid_file.open() as file:
            pid = _end_holder(file)
            if pid:
                stopped.append(pid)
    return stopped


def _pid_files() -> list[Path]:
    """Only our own: a stranger's file in a shared folder could name any of our processes."""
    return [
        path for path in sorted(run_folder().glob("*.pid")) if path.stat().st_uid == os.getuid()
    ]


def _holder(file: TextIO) -> int | None:
    """The process that holds the lock. If none does, the caller now holds it."""
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.seek(0)
        return int(file.read() or 0) or None
    return None


def _end_holder(file: TextIO) -> int | None:
    pid = _holder(file)
    if pid:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
        fcntl.flock(file, fcntl.LOCK_EX)
    return pid
