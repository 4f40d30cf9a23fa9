"""Literal strings, one of which must be in any text that a regex matches.

Looking for a substring costs a hundredth of running a regex, and far less than compiling one. With
needles, a scan runs only the few regexes that could match, however large the library.
"""

import re
import warnings
from functools import cache
from importlib import import_module
from typing import Any

# Syntax that it would read differently from the engine that runs the pattern.
_OTHER_DIALECT = re.compile(
    r"\[[^\]]*\[|\[\^?\]|\[[^\]]*\\\]|\(\?(?![:=!]|<[=!]|-?i:)|\{(?![\d,]+\})|\\[<>]"
)
_DOTTED_AND_DOTLESS_I = {0x130: "i", 0x131: "i"}


def haystack(text: str) -> str:
    """The text in the form that needles are looked for in."""
    return (text if text.isascii() else text.translate(_DOTTED_AND_DOTLESS_I)).casefold()


def needles_of(source: str) -> tuple[str, ...]:
    if _OTHER_DIALECT.search(source) or not _parser_is_as_expected():
        return ()
    try:
        return _needles(source)
    except (re.error, OverflowError, RecursionError):
        return ()


def _needles(source: str) -> tuple[str, ...]:
    with warnings.catch_warnings(action="ignore"):
        return tuple(sorted(_required(import_module("re._parser").parse(source))))


@cache
def _parser_is_as_expected() -> bool:
    """No regex parser is public. If a later Python changes this one, scans only get slower."""
    try:
        return _needles(r"(?:ab)+c?|x*(de|fg)") == ("ab", "de", "fg") and not _needles("a?|b")
    except (ImportError, AttributeError, TypeError, ValueError, LookupError):
        return False


def _required(sequence: Any) -> set[str]:
    """Each part of a sequence must match, so the most selective part speaks for it."""
    options = []
    run = ""
    for operation, argument in sequence:
        if operation.name == "LITERAL" and chr(argument).isascii():
            run += chr(argument).lower()
            options.append({run})
        else:
            run = ""
            options.append(_required_by(operation.name, argument))
    return max(options, key=lambda needles: min(map(len, needles), default=0), default=set())


def _required_by(operation: str, argument: Any) -> set[str]:
    if operation == "SUBPATTERN":
        return _required(argument[-1])
    if operation in ("MAX_REPEAT", "MIN_REPEAT") and argument[0] > 0:
        return _required(argument[-1])
    if operation == "BRANCH":
        branches = [_required(branch) for branch in argument[1]]
        if all(branches):
            return set().union(*branches)
        return set()
    return set()
