"""Trigger regexes, in the dialect that way authors write: Rust's, ignoring case."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Self

from ways_runtime.library.needles import needles_of
from ways_runtime.limits import REGEX_CHARS, REGEX_SECONDS
from ways_runtime.problems import InvalidError

if TYPE_CHECKING:
    import regex

_ESCAPE = re.compile(r"\\[xuU]\{([0-9a-fA-F]{1,6})\}|\\b\{(?:start|end)\}|\\.")
_WORD_EDGES = {r"\<": r"\m", r"\>": r"\M", r"\b{start}": r"\m", r"\b{end}": r"\M"}


@dataclass(frozen=True)
class Pattern:
    source: str
    needles: tuple[str, ...] = ()
    """Every match holds one of these. Empty when nothing so simple can be said."""

    @classmethod
    def parse(cls, source: str) -> Self:
        import regex

        pattern = cls(source, needles_of(source))
        try:
            _ = pattern.compiled
        except (regex.error, OverflowError, RecursionError, ValueError) as error:
            remedy = "mend it, or put a backslash before a character that is meant literally"
            if source.startswith("*") or "**" in source:
                remedy = (
                    r"it is not a glob: write `[^/]*` for `*`, `.*` for `**` and `\.` for a dot"
                )
            raise InvalidError(f"bad regex `{source}` ({error})", remedy) from None
        return pattern

    @cached_property
    def compiled(self) -> "regex.Pattern[str]":
        import regex  # Most prompts hold no needle, so most cold starts do without it.

        source = _ESCAPE.sub(_respell, self.source)
        return regex.compile(source, regex.IGNORECASE | regex.VERSION1)

    def search(self, text: str, start: int = 0) -> "regex.Match[str] | None":
        """Raises TimeoutError past the limit for one regex."""
        # The limit counts the whole process's CPU time, so other threads must wait meanwhile.
        return self.compiled.search(text, start, timeout=time_limit(text), concurrent=False)


def time_limit(text: str) -> float:
    """It grows with a long text, so that only a regex that backtracks ever meets it."""
    return REGEX_SECONDS * max(1, len(text) / REGEX_CHARS)


def _respell(escape: re.Match[str]) -> str:
    """The few escapes that the `regex` package writes differently."""
    if escape[1]:
        return rf"\U{escape[1]:0>8}"
    return _WORD_EDGES.get(escape[0], escape[0])
