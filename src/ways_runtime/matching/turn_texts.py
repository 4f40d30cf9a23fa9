"""The texts that the fitted rule reads in a turn. The encoder is tuned on the very same."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from ways_runtime.matching.query import Query
from ways_runtime.text.chunk import statements
from ways_runtime.text.excerpt import Excerpt, TextSizes, both_ends, size, with_response
from ways_runtime.text.said import without_code_and_links

# A longer request says its own subject, and does not lean on what the agent said before it.
_LONGEST_ANSWER = 30
_MOST_STATEMENTS = 6
_NEXT_CHARS = 240

_FILE_NAME = re.compile(r"(?<!\S)(?:[^\s/]*/\S+|@\S+|[^\s.]+\.[a-z]{1,4}\b\S*)")
# People run a second request on from the first without ending the sentence.
_CLAUSE_END = re.compile(
    r"\n|[,;] +(?=(?:and|but|then|also|so|can|could|please|now|just|only|instead) )"
    r"| and (?:then|also) | - ",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class TurnTexts:
    request: str
    statements: tuple[str, ...] = ()
    """The request's sentences and clauses, if it has several."""
    exchange: str = ""
    """A short request, with the end of the response that it may be answering."""
    next: str = ""
    """The opening of what the agent said after the request, at the second look."""

    @classmethod
    def of(cls, query: Query, sizes: TextSizes, read_only: Collection[str]) -> "TurnTexts":
        if query.surface == "bash":
            command = f"{query.description}\n\n$ {query.command_line.gist(read_only)}"
            return cls(Excerpt.of(command, "", sizes.bash_budget).request)
        request = both_ends(query.words, sizes.prompt_budget)
        parts = _CLAUSE_END.split(without_code_and_links(request))
        found = [found for part in parts for found in statements(part, sizes.max_surface_chunks)]
        sentences = [statement for statement in dict.fromkeys(found) if statement != request]
        if len(sentences) > _MOST_STATEMENTS:
            half = _MOST_STATEMENTS // 2
            sentences = sentences[:half] + sentences[-half:]
        exchange = ""
        if query.context.strip() and size(request) <= _LONGEST_ANSWER:
            exchange = with_response(request, query.context)
        next_words = without_code_and_links(query.next[: 4 * _NEXT_CHARS]).split()
        return cls(request, tuple(sentences), exchange, " ".join(next_words)[:_NEXT_CHARS])

    @property
    def all(self) -> list[str]:
        return [self.request, *self.statements, *filter(None, [self.exchange, self.next])]


def without_file_names(text: str) -> str:
    return _FILE_NAME.sub(" ", text)
