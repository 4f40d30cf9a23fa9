"""`ways check` on a team's library: from nothing, and after one edit."""

import json
import shutil
import subprocess
import time
from pathlib import Path

from benchmarks.harness import Rows, installed
from ways_pipeline.libraries import practice_library

_WAYS = 100
_GOLDENS_A_WAY = 5


def team_library(scratch: Path) -> Rows:
    """Practice ways, with five of each one's examples made its golden prompts."""
    root = scratch / "ways"
    ways = [way for name in ("consultant", "engineering") for way in practice_library(name).ways]
    for number, way in enumerate(ways[:_WAYS]):
        folder = root / f"way{number}"
        folder.mkdir(parents=True)
        shutil.copy(way.source, folder / "way.md")
        rows = [
            json.dumps({"prompt": example.prompt}) + "\n"
            for example in way.examples
            if example.fires
        ]
        (folder / "way.golden.jsonl").write_text("".join(rows[:_GOLDENS_A_WAY]))
        (folder / "way.examples.jsonl").write_text("".join(rows[_GOLDENS_A_WAY:]))

    yield ["Run", "Seconds"]
    with installed(scratch / "user") as installation:
        for name in ("First", "After one edit"):
            started = time.perf_counter()
            command = ["ways", "check", str(root), "--rule", "fitted", "--json"]
            done = subprocess.run(
                command, cwd=installation.project, env=installation.environment, capture_output=True
            )
            seconds = time.perf_counter() - started
            if len(json.loads(done.stdout)["ways"]) != _WAYS:
                raise RuntimeError(done.stderr.decode())
            yield [name, f"{seconds:.1f}"]
            with (root / "way0/way.md").open("a") as file:
                file.write("\nOne more sentence of advice.\n")
