"""Progress bars, on a terminal only: in a log each redraw would be a line of its own."""

from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def progress(items: Iterable[Any] | None, what: str, total: int | None = None) -> Any:
    return tqdm(items, what, total, mininterval=0.2, unit="", disable=None)
