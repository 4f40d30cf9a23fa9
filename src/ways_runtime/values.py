"""Typed values from what people write. Each takes the value itself or its spelling."""

import math
import re
from collections.abc import Callable, Collection, Mapping
from typing import Any

from ways_runtime.problems import InvalidError, suggest

Converter = Callable[[Any], Any]

_TRUTH = {"true": True, "yes": True, "on": True, "1": True}
_TRUTH |= {"false": False, "no": False, "off": False, "0": False}


def text(value: object) -> str:
    if not isinstance(value, str):
        raise InvalidError(f"{value!r} is not text", "write it as a string")
    return value


def filled(value: object) -> str:
    stripped = text(value).strip()
    if not stripped:
        raise InvalidError("it is empty", "fill it in, or remove the row")
    # JSON can spell half a surrogate pair, which no file that we write could hold.
    return stripped.encode(errors="replace").decode()


def boolean(value: object) -> bool:
    spelling = str(value).strip().lower().removesuffix(".0")
    if spelling not in _TRUTH:
        raise InvalidError(f"{value!r} is neither true nor false", "write true or false (1 or 0)")
    return _TRUTH[spelling]


def number(value: object, low: float = 0, high: float = math.inf) -> float:
    try:
        parsed = float(str(value))
    except ValueError:
        raise InvalidError(
            f"{value!r} is not a number", "write digits, with a point for any decimals"
        ) from None
    if not (math.isfinite(parsed) and low <= parsed <= high):
        if math.isinf(high):
            bounds = f"of {low:g} or more"
        else:
            bounds = f"from {low:g} to {high:g}"
        raise InvalidError(f"{value} is out of range", f"write a number {bounds}")
    return parsed


def fraction(value: object) -> float:
    return number(value, 0, 1)


def positive(value: object) -> float:
    return number(value, low=1e-6)


def count(value: object, low: int = 1) -> int:
    parsed = number(value, low)
    if not parsed.is_integer():
        raise InvalidError(f"{value} is not a whole number", "write it with no point or separator")
    return int(parsed)


def choice(value: object, options: Collection[str]) -> str:
    spelling = str(value).strip().lower()
    if spelling not in options:
        remedy = suggest(spelling, options, f"use one of {', '.join(options)}")
        raise InvalidError(f"{value!r} is not a known value", remedy)
    return spelling


def texts(value: object) -> tuple[str, ...]:
    """A list of strings, or one string standing for a list of one."""
    items = value if isinstance(value, list | tuple) else [value]
    return tuple(stripped for item in items if (stripped := text(item).strip()))


def names(value: object) -> tuple[str, ...]:
    """A list of names, written as a list or with commas between them."""
    return tuple(name for item in texts(value) for name in re.split(r"\s*,\s*", item) if name)


def mapping(value: object) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise InvalidError(f"{value!r} is not a map", "write indented `key: value` lines under it")
    return value


def language(value: object) -> str:
    """A language's code. English is `en`, whatever its region or spelling."""
    code = filled(value).lower().replace("_", "-")
    return "en" if re.match(r"(?:en|eng|english)\b", code) else code
