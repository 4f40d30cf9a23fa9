"""Fail unless the metrics on standard input, the committed ones, match those in a fresh file.

`dvc metrics diff` exits 0 whatever it finds, and the last digits differ between machines.
"""

import json
import math
import sys
from pathlib import Path

# Rounding can move a threshold by one step, which changes a few decisions in some hundreds.
TOLERANCE = 0.02


def flatten(tree: object, path: str = "") -> dict[str, object]:
    if not isinstance(tree, dict):
        return {path.lstrip("."): tree}
    return {k: v for key, item in tree.items() for k, v in flatten(item, f"{path}.{key}").items()}


def agree(committed: object, fresh: object) -> bool:
    if isinstance(committed, float) and isinstance(fresh, float):
        return math.isclose(committed, fresh, abs_tol=TOLERANCE)
    return committed == fresh


def main() -> None:
    committed = flatten(json.load(sys.stdin))
    fresh = flatten(json.loads(Path(sys.argv[1]).read_text()))
    stale = [
        f"  {key}: committed {committed.get(key)}, fresh {fresh.get(key)}"
        for key in sorted(committed | fresh)
        if not agree(committed.get(key), fresh.get(key))
    ]
    if stale:
        sys.exit(
            "\n".join(["The committed metrics are stale; run `make repro` and commit:", *stale])
        )
    print(f"All {len(fresh)} committed metrics match the fresh ones.")


if __name__ == "__main__":
    main()
