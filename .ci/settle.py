"""After `dvc repro`: keep what really changed, and undo what is only another machine's rounding.

With --check, fail instead if the committed metrics or the carried bundle are out of date.
"""

import io
import json
import math
import shutil
import subprocess
import sys
import tarfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import yaml

METRICS = "reports/metrics.json"
BUILT = "data/ways-bundle.tar.gz"
CARRIED = "src/ways_runtime/starter.tar.gz"
# Rounding can move a threshold by one step, which changes a few decisions in some hundreds.
TOLERANCE = 0.02
VECTOR_TOLERANCE = 0.001


def committed(path: str) -> bytes:
    return subprocess.run(["git", "show", f"HEAD:./{path}"], capture_output=True).stdout


def differences(old: object, new: object, where: str) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in sorted(old | new):
            yield from differences(old.get(key), new.get(key), f"{where}: {key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for one, other in zip(old, new, strict=True):
            yield from differences(one, other, where)
    elif isinstance(old, np.ndarray) and isinstance(new, np.ndarray):
        tolerance = 1 if old.dtype == np.int8 else VECTOR_TOLERANCE
        if old.shape != new.shape or not np.allclose(old, new, atol=tolerance):
            yield where
    elif isinstance(old, float) and isinstance(new, float):
        if not math.isclose(old, new, abs_tol=TOLERANCE, rel_tol=TOLERANCE):
            yield f"{where}: was {old}, is {new}"
    elif type(old) is not type(new) or old != new:
        yield f"{where}: was {old!r:.40}, is {new!r:.40}"


def contents(archive: bytes) -> dict[str, object]:
    """Parsed where a file holds numbers. Hashes are dropped, since any rounding changes them."""
    files: dict[str, object] = {}
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        for member in filter(tarfile.TarInfo.isfile, tar):
            content = tar.extractfile(member).read()
            if member.name.endswith(".npy"):
                content = np.load(io.BytesIO(content))
            elif member.name.endswith(".json"):
                content = json.loads(content)
            if member.name.endswith("embed-manifest.json"):
                del content["id"], content["files"]
            files[member.name] = content
    return files


def stale_metrics() -> list[str]:
    old, new = json.loads(committed(METRICS) or "{}"), json.loads(Path(METRICS).read_bytes())
    return list(differences(old, new, METRICS))


def stale_bundle(carried: bytes) -> list[str]:
    return list(differences(contents(carried), contents(Path(BUILT).read_bytes()), CARRIED))


def sources(lock: bytes) -> dict[str, object]:
    """What people wrote, as dvc.lock records it: everything that no stage makes."""
    stages = yaml.safe_load(lock or "stages: {}")["stages"]
    made = ("data/interim", "reports")
    return {
        name: (stage.get("params"), [d for d in stage["deps"] if not d["path"].startswith(made)])
        for name, stage in stages.items()
    }


def settle() -> None:
    same_sources = sources(committed("dvc.lock")) == sources(Path("dvc.lock").read_bytes())
    if same_sources and not stale_metrics():
        subprocess.run(["git", "restore", "dvc.lock", "reports"], check=True)
    if stale_bundle(Path(CARRIED).read_bytes()):
        shutil.copyfile(BUILT, CARRIED)
        print(f"Refreshed {CARRIED}; commit it.")


def check() -> None:
    if stale := [*stale_metrics(), *stale_bundle(committed(CARRIED))]:
        sys.exit("\n  ".join(["These are stale; run `make repro` and commit:", *stale[:40]]))
    print("The committed metrics and the carried bundle are what the pipeline builds.")


if __name__ == "__main__":
    check() if sys.argv[1:] == ["--check"] else settle()
