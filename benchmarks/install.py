"""How long `ways install` takes once the encoder's weights are in the hub's cache."""

from pathlib import Path

import numpy as np

from benchmarks.harness import Rows, installed, interleaved


def starter(scratch: Path) -> Rows:
    yield ["Command", "Median of 3, seconds"]
    with installed(scratch) as installation:
        actions = {
            "`ways install`": lambda: installation.ways("install", "--language", "en"),
            "`ways install --language de`": lambda: installation.ways(
                "install", "--language", "de"
            ),
        }
        for name, milliseconds in interleaved(actions, rounds=3, warm_up=1).items():
            yield [name, f"{np.median(milliseconds) / 1000:.1f}"]
