"""`dvc repro`: from nothing, after one edit, and on ten times the data."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import yaml

from benchmarks.harness import BUNDLE, Rows, Timing, interleaved

_COPIES = 9
_RSS_BYTES = 1 if sys.platform == "darwin" else 1024


def after_one_edit(scratch: Path) -> Rows:
    repository = _new_repository(scratch / "repository")
    full, memory = _repro(repository)
    way = repository / "data/ways/code/time/time.md"
    way.write_text(way.read_text().replace("vocabulary: ", "vocabulary: leap "))
    edited, _ = _repro(repository)
    unchanged, _ = _repro(repository)
    script = [sys.executable, Path(__file__).with_name("plain_script.py"), BUNDLE, "a prompt"]
    run_script = partial(subprocess.run, script, check=True, capture_output=True)
    yardstick = Timing.of(interleaved({"script": run_script}, 3, 1)["script"]).p50 / 1000
    yield ["Run", "Seconds", f"Yardsticks of {yardstick:.1f} s"]
    for name, seconds in (("Full", full), ("One way edited", edited), ("No change", unchanged)):
        yield [name, f"{seconds:.0f}", f"{seconds / yardstick:.1f}"]
    yield ["The largest stage's memory", f"{memory:.0f} MB", ""]


def ten_times_the_data(scratch: Path) -> Rows:
    small = _repro(_new_repository(scratch / "small"))
    repository = _new_repository(scratch / "large")
    _multiply(repository)
    large = _repro(repository)
    yield ["Data", "Seconds", "Peak RSS of any stage (MB)"]
    yield ["The starter's", f"{small[0]:.0f}", f"{small[1]:.0f}"]
    ratios = (
        f"{ours:.0f} ({ours / theirs:.1f}×)" for theirs, ours in zip(small, large, strict=True)
    )
    yield ["Ten times the ways and probes", *ratios]


def _new_repository(folder: Path) -> Path:
    subprocess.run(["ways-pipeline", "init", folder], check=True, capture_output=True)
    return folder


def _repro(repository: Path) -> tuple[float, float]:
    """Seconds, and the peak memory of the largest process in megabytes."""
    started = time.perf_counter()
    with (repository.parent / "repro.log").open("w+") as log:
        process = subprocess.Popen(["dvc", "repro"], cwd=repository, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            log.seek(0)
            raise RuntimeError(log.read()[-2000:])
    return time.perf_counter() - started, usage.ru_maxrss * _RSS_BYTES / 1e6


def _multiply(repository: Path) -> None:
    """Every copy's sentences differ, so that the cache spares none of them."""
    ways, probes = repository / "data/ways", repository / "data/probes/calibration_probes.jsonl"
    domains = [folder for folder in ways.iterdir() if folder.is_dir()]
    rows = [json.loads(line) for line in probes.read_text().splitlines() if line.startswith("{")]
    for copy in range(_COPIES):
        for domain in domains:
            target = ways / f"copy{copy}" / domain.name
            shutil.copytree(domain, target, ignore=shutil.ignore_patterns("*.golden.jsonl"))
            for path in (*target.rglob("*.md"), *target.rglob("*.jsonl")):
                marked = r'(?m)(?<=[a-z])(?=\.$|\. )|(?<=^description:)|(?<="description": ")'
                path.write_text(re.sub(marked, f" {copy}", path.read_text()))
        with probes.open("a") as file:
            for row in rows:
                moved = {"prompt": f"{row['prompt']} {copy}", "way": f"copy{copy}/{row['way']}"}
                file.write(json.dumps(row | moved) + "\n")
    # Copies of the right way count as wrong fires, so the accuracy floors cannot hold.
    params = yaml.safe_load((repository / "params.yaml").read_text())
    params["gate"] |= {"floors": {}, "floors_by_kind": {}, "way_floor": 0}
    (repository / "params.yaml").write_text(yaml.safe_dump(params))
