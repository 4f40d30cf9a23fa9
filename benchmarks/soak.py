"""Many sessions on all the hosts, while the resident and the store are made to fail."""

import json
import os
import random
import re
import resource
import signal
import sqlite3
import subprocess
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import psutil

from benchmarks.harness import Installation, Rows, installed
from ways_runtime.hosts.command import hook_command
from ways_runtime.registry import HOSTS

CALLS = int(os.environ.get("SOAK_CALLS", "100000"))
_WAYS = 10
_SESSIONS_AT_ONCE = 4
_SECONDS_BETWEEN_FAULTS = 6
_FAULT_SECONDS = 2.5
_EVENTS = {
    "gemini": ("AfterTool", "run_shell_command"),
    "copilot": ("PostToolUse", "Bash"),
    "cursor": ("preToolUse", "Shell"),
    "opencode": ("PostToolUse", "bash"),
}


def soak(scratch: Path) -> Rows:
    with installed(scratch, "core_ways: false\nbash_semantic: false") as installation:
        for number in range(_WAYS):
            (installation.home / f"ways/w{number}").mkdir(parents=True)
            text = f"---\ncommands: ^run{number}$\n---\n[[{number}]]"
            (installation.home / f"ways/w{number}/way.md").write_text(text)
        is_over, faults = threading.Event(), Counter[str]()
        with ThreadPoolExecutor(_SESSIONS_AT_ONCE + 1) as threads:
            trouble = threads.submit(_make_trouble, installation, is_over, faults)
            sessions = range(CALLS // (2 * _WAYS))
            try:
                totals = sum(threads.map(partial(_session, installation), sessions), Counter[str]())
            finally:
                is_over.set()
            trouble.result()
    names = ("Calls", "Non-zero exits", "Ways lost", "Ways doubled")
    yield [*names, *faults]
    yield [*(f"{totals[name]:,}" for name in names), *map(str, faults.values())]


def _session(installation: Installation, number: int) -> Counter[str]:
    """Each way's command is run twice, so each must arrive exactly once."""
    host = list(HOSTS)[number % len(HOSTS)]
    command = ["sh", "-c", hook_command(installation.environment, host)]
    event, tool = _EVENTS.get(host, ("PreToolUse", "Bash"))
    totals, asked = Counter[str](), set()
    for way in random.Random(number).sample([*range(_WAYS)] * 2, 2 * _WAYS):
        fields = {"hook_event_name": event, "tool_name": tool, "session_id": f"s{number}"}
        payload = {
            **fields,
            "cwd": str(installation.project),
            "tool_input": {"command": f"run{way}"},
        }
        done = subprocess.run(
            command,
            input=json.dumps(payload),
            capture_output=True,
            text=True,
            env=installation.environment,
        )
        arrived = bool(re.search(rf"\[\[{way}\]\]", done.stdout))
        totals["Calls"] += 1
        totals["Non-zero exits"] += done.returncode != 0
        totals["Ways lost"] += way not in asked and not arrived
        totals["Ways doubled"] += way in asked and arrived
        asked.add(way)
    return totals


def _make_trouble(installation: Installation, is_over: threading.Event, made: Counter[str]) -> None:
    faults: dict[str, Callable[[Installation], object]] = {
        "Kills": lambda installation: installation.resident().kill(),
        "Freezes": lambda installation: installation.resident().send_signal(signal.SIGSTOP),
        "Stops": lambda installation: installation.ways("stop"),
        "Locks": _lock_the_store,
        "Full disks": _fill_the_disk,
    }
    made.update(dict.fromkeys(faults, 0))
    chooser = random.Random(0)
    while not is_over.wait(_SECONDS_BETWEEN_FAULTS):
        name = chooser.choice(list(faults))
        # The resident may be just starting, or gone.
        with suppress(psutil.Error, ValueError, StopIteration):
            faults[name](installation)
            made[name] += 1


def _lock_the_store(installation: Installation) -> None:
    store = installation.home / "state/store.sqlite"
    with closing(sqlite3.connect(store, 30, isolation_level=None)) as holder:
        holder.execute("BEGIN IMMEDIATE")
        time.sleep(_FAULT_SECONDS)


def _fill_the_disk(installation: Installation) -> None:
    """With no room for any file, the resident's writes fail as they would on a full disk."""
    resident = installation.resident()
    limits = resident.rlimit(resource.RLIMIT_FSIZE)
    resident.rlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    time.sleep(_FAULT_SECONDS)
    resident.rlimit(resource.RLIMIT_FSIZE, limits)
