"""Run the named benchmarks, or all of them, and print Markdown tables."""

import os
import platform
import sys
import tempfile
from pathlib import Path

from benchmarks import (
    check,
    documents,
    hooks,
    hostile,
    hosts,
    install,
    memory,
    rebuild,
    roots,
    scale,
    soak,
    steering,
)

BENCHMARKS = {
    "warm": hooks.warm_calls,
    "fitted": hooks.fitted_rule,
    "hosts": hosts.each_host,
    "cold": hooks.first_call,
    "inputs": hooks.large_inputs,
    "scale": scale.library_size,
    "examples": scale.with_examples,
    "skills": roots.many_skills,
    "roots": roots.users_root,
    "documents": documents.large_repository,
    "steering": steering.commands,
    "hostile": hostile.hostile_projects,
    "soak": soak.soak,
    "check": check.team_library,
    "memory": memory.resident_memory,
    "install": install.starter,
    "rebuild": rebuild.after_one_edit,
    "tenfold": rebuild.ten_times_the_data,
}


def main(names: list[str]) -> None:
    if unknown := [name for name in names if name not in BENCHMARKS]:
        sys.exit(f"no benchmark is called {unknown[0]}; choose from {', '.join(BENCHMARKS)}")
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    for name in names or BENCHMARKS:
        with tempfile.TemporaryDirectory(prefix="ways-bench-") as scratch:
            header, *rows = BENCHMARKS[name](Path(scratch))
        print(f"\n## {name}\n")
        for row in (header, ["---"] * len(header), *rows):
            print(f"| {' | '.join(row)} |", flush=True)


main(sys.argv[1:])
