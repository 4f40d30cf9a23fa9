"""A plain log, for the faults that the store cannot hold: its own, and crashes."""

import json
import os
import time
from contextlib import suppress
from pathlib import Path

from ways_runtime.text.secrets import mask_secrets

_MOST_BYTES = 256 * 1024


def log_fault(path: Path, message: str) -> None:
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        if path.exists() and path.stat().st_size > _MOST_BYTES:
            path.replace(f"{path}.old")
        with open(path, "a", opener=lambda name, flags: os.open(name, flags, 0o600)) as log:
            log.write(json.dumps({"at": time.time(), "message": mask_secrets(message)}) + "\n")


def recent_faults(path: Path, most: int) -> list[tuple[float, str]]:
    faults = []
    with suppress(OSError):
        for line in path.read_bytes().splitlines()[-most:]:
            with suppress(ValueError):
                fault = json.loads(line)
                faults.append((fault["at"], fault["message"]))
    return faults
