"""The texts that the fitted rule reads in a turn. The encoder is tuned on the very same."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from ways_runtime.matching.query import Query
from ways_runtime.text.chunk import statements
from ways_runtime.text.excerpt import Excerpt, TextSizes, size, with_response

# A longer request says its own subject, and does not lean on what the agent said before it.
_LONGEST_ANSWER = 30
_MOST_STATEMENTS = 6
_FILE_NAME = re.compile(r"(?<!\S)(?:[^\s/]*/\S+|@\S+|[^\s.]+\.[a-z]{1,4}\b\S*)")
# Most turns that open so need no way, and the encoder would hold that against those that do.
_OPENING = re.compile(
    r"(?:(?:good|great|nice|cool|perfect|fine|sure)(?:[,.!:;]+| -) +"
    r"|(?:ok(?:ay)?|yes|yeah|yep|alright|thanks|thank you|looks good|that works|go ahead and"
    r"|now|then|also|and|so|btw|please)(?:[,.!:;]*| -) +)+"
    r"(?=\w+\W+\w)",
    re.IGNORECASE,
)
# People run a second request on from the first without ending the sentence.
_CLAUSE_END = re.compile(
    r"\n|[,;] +(?=(?:and|but|then|also|so|can|could|please|now) )| and (?:then|also) | - ",
    re.IGNORECASE,
)
_REFUSED = re.compile(
    r"\b(?:don['’]?t|do not|no need|never mind|not yet|without|skip|hold off|instead of|already)\b"
    r"[^.,;:!?\n]*",
    re.IGNORECASE,
)
_THANKS = re.compile(r"\b(?:thanks|thank you|thx|cheers|(?:good|great|nice) (?:job|work))\b", re.I)
_GOES_ON = re.compile(r"\?|\b(?:do (?:it|that)|go (?:ahead|on)|please|next|same|but)\b", re.I)
_QUESTION_CHARS = 200


@dataclass(frozen=True)
class TurnTexts:
    request: str
    statements: tuple[str, ...] = ()
    """The request's sentences and clauses, if it has several."""
    exchange: str = ""
    """A short request, with the end of the response that it may be answering."""

    @classmethod
    def of(cls, query: Query, sizes: TextSizes, read_only: Collection[str]) -> "TurnTexts":
        if query.surface == "bash":
            command = f"{query.description}\n\n$ {query.command_line.gist(read_only)}"
            return cls(Excerpt.of(command, "", sizes.bash_budget).request)
        said = Excerpt.of(query.words, "", sizes.prompt_budget).request
        request = _without_opening(said)
        parts = _CLAUSE_END.split(request)
        found = [
            statement for part in parts for statement in statements(part, sizes.max_surface_chunks)
        ]
        sentences = [
            statement
            for statement in dict.fromkeys(map(_without_opening, found))
            if statement != request
        ]
        if len(sentences) > _MOST_STATEMENTS:
            half = _MOST_STATEMENTS // 2
            sentences = sentences[:half] + sentences[-half:]
        exchange = ""
        if _may_answer(said, query.context):
            exchange = with_response(said, query.context)
        return cls(request, tuple(sentences), exchange)

    @property
    def all(self) -> list[str]:
        return [self.request, *self.statements, *filter(None, [self.exchange])]


def asked_for(text: str) -> str:
    """Without its file names, and without what it refuses or reports as done."""
    return _REFUSED.sub(" ", _FILE_NAME.sub(" ", text))


def _may_answer(said: str, response: str) -> bool:
    """Thanks for finished work would otherwise bring the way on that work."""
    if not response.strip() or size(said) > _LONGEST_ANSWER:
        return False
    only_thanks = _THANKS.search(said) and not _GOES_ON.search(said)
    return not only_thanks or "?" in response[-_QUESTION_CHARS:]


def _without_opening(text: str) -> str:
    opening = _OPENING.match(text)
    if opening is None:
        return text
    return text[opening.end() :]
