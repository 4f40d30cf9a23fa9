"""Trigger regexes, in Rust's dialect and ignoring case, and the needles that spare running them.

Looking for a substring costs a hundredth of running a regex, and far less than compiling one. So
each regex has needles: literal strings, one of which is in any text that it matches.
"""

import math
import re
import warnings
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any, Self

from ways_runtime.limits import REGEX_CHARS, REGEX_SECONDS, UNROLLED_REGEX_CHARS
from ways_runtime.problems import InvalidError

if TYPE_CHECKING:
    import regex

_ESCAPE = re.compile(r"\\[xuU]\{([0-9a-fA-F]{1,6})\}|\\b\{(?:start|end)\}|\\.")
GLOB_REMEDY = r"put a glob under `globs`, or write `[^/]*` for `*` and `\.` for a dot"
_ESCAPE_OR_COUNT = re.compile(r"\\[xuU]\{\w+\}|\\.|\{((?:\d|\s|#.*)+)")
_FREE_SPACING = re.compile(r"\(\?[\w\s-]{0,20}x")
_CHARS_QUOTED = 60
_WORD_EDGES = {r"\<": r"\m", r"\>": r"\M", r"\b{start}": r"\m", r"\b{end}": r"\M"}


@dataclass(frozen=True)
class Pattern:
    source: str
    needles: tuple[str, ...] = ()
    """Every match holds one of these. Empty when nothing so simple can be said."""

    @classmethod
    def parse(cls, source: str) -> Self:
        import regex

        if _unrolled_size(source) > UNROLLED_REGEX_CHARS:
            cause = f"regex `{source[:_CHARS_QUOTED]}` is too large to compile"
            raise InvalidError(cause, "shorten it, and write `+` in place of a large count")
        pattern = cls(source, needles_of(source))
        try:
            _ = pattern.compiled
        except (regex.error, OverflowError, RecursionError, ValueError) as error:
            remedy = "mend it, or put a backslash before a character that is meant literally"
            if source.startswith("*") or "**" in source:
                remedy = GLOB_REMEDY
            raise InvalidError(f"bad regex `{source}` ({error})", remedy) from None
        return pattern

    @cached_property
    def compiled(self) -> "regex.Pattern[str]":
        import regex  # Most prompts hold no needle, so most cold starts do without it.

        source = _ESCAPE.sub(_respell, self.source)
        return regex.compile(source, regex.IGNORECASE | regex.VERSION1)

    def search(
        self, text: str, start: int = 0, seconds: float = math.inf
    ) -> "regex.Match[str] | None":
        """Raises TimeoutError past `seconds`, or the limit for one regex."""
        timeout = min(seconds, time_limit(text))
        # The limit counts the whole process's CPU time, so other threads must wait meanwhile.
        return self.compiled.search(text, start, timeout=timeout, concurrent=False)


def time_limit(text: str) -> float:
    """It grows with a long text, so that only a regex that backtracks ever meets it."""
    return REGEX_SECONDS * max(1, len(text) / REGEX_CHARS)


def _unrolled_size(source: str) -> int:
    """An upper bound. The compiler writes out what is repeated, once for each time that it must be.

    Every count on a group is taken to multiply the others, which needs no parsing.
    """
    size, copies = len(source), 1
    # With free spacing, a comment may stand between a group and its count.
    any_may_multiply = _FREE_SPACING.search(source)
    for found in _ESCAPE_OR_COUNT.finditer(source):
        count = int(re.sub(r"#.*|\s", "", found[1] or "").lstrip("0")[:12] or 1)
        if any_may_multiply or source.endswith((")", "}"), 0, found.start()):
            copies = min(copies * count, UNROLLED_REGEX_CHARS)
        else:
            size += count
    return size * copies


def _respell(escape: re.Match[str]) -> str:
    """The few escapes that the `regex` package writes differently."""
    if escape[1]:
        return rf"\U{escape[1]:0>8}"
    return _WORD_EDGES.get(escape[0], escape[0])


# Syntax that it would read differently from the engine that runs the pattern.
_OTHER_DIALECT = re.compile(
    r"\[[^\]]*\[|\[\^?\]|\[[^\]]*\\\]|\(\?(?![:=!]|<[=!]|-?i:|s:)|\{(?![\d,]+\})|\\[<>]"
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
