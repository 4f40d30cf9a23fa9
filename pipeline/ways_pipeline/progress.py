"""Progress bars that stay readable in a CI log."""

import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def progress(items: Iterable[Any] | None, what: str, total: int | None = None) -> Any:
    return tqdm(items, what, total, mininterval=0.2 if sys.stderr.isatty() else 10, unit="")
