"""Keeping one copy of what is large and used by several projects in one resident."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar
from weakref import WeakValueDictionary

T = TypeVar("T")

_shared: WeakValueDictionary[Hashable, Any] = WeakValueDictionary()


def shared(key: Hashable, make: Callable[[], T]) -> T:
    """One copy for every project and every reading of one, for as long as any of them holds it."""
    found: T | None = _shared.get(key)
    if found is None:
        found = _shared.setdefault(key, make())
    return found


def already_shared(key: Hashable) -> Any:
    return _shared.get(key)
