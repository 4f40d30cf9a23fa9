"""The excerpt: a turn shrunk to an encoder's budget, keeping what it talks about most."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, takewhile

from ways_runtime.text.chunk import chunks, sentences
from ways_runtime.text.safe import well_formed
from ways_runtime.text.said import clip, without_code_and_links
from ways_runtime.text.words import CJK, content_words

_RESPONSE_END_CHARS = 200
_CUT_WORD = re.compile(r"^\S{0,20}\s+")


@dataclass(frozen=True)
class TextSizes:
    prompt_budget: int = 110
    bash_budget: int = 75
    min_chunk_chars: int = 12
    max_surface_chunks: int = 12
    max_body_chunks: int = 8
    max_sections: int = 8
    max_section_chars: int = 600


@dataclass(frozen=True)
class Excerpt:
    request: str
    """The prompt, task or command, reduced."""
    context: str = ""
    """What the agent said before it, reduced to the budget that the request left."""

    @classmethod
    def of(cls, request: str, context: str, budget: int) -> "Excerpt":
        reduced = reduce(request.strip(), budget, keep_ends=True)
        left = budget - size(reduced)
        before = reduce(context.strip(), left) if left >= 1 else ""
        return cls(well_formed(reduced), well_formed(before))

    @property
    def text(self) -> str:
        return "\n\n".join(filter(None, (self.request, self.context)))

    def chunks(self, sizes: TextSizes) -> list[str]:
        return chunks(self.text, sizes.min_chunk_chars, sizes.max_surface_chunks)


def both_ends(text: str, budget: float) -> str:
    """The text if it fits, else its start and its end, where people say what they want."""
    text = clip(text.strip(), int(budget * _CHARS_PER_UNIT))
    if not _fits(text, budget):
        kept = int(len(text) * budget / size(text))
        head, tail = text[: kept * 2 // 3], text[-(kept // 3) :]
        # The words that were cut in two go.
        text = f"{_CUT_WORD.sub('', head[::-1])[::-1]}\n{_CUT_WORD.sub('', tail)}"
    return well_formed(text)


def with_response(request: str, response: str) -> str:
    """The request, then the end of the response, which is where an agent asks its question."""
    words = without_code_and_links(response[-4 * _RESPONSE_END_CHARS :]).split()
    return well_formed(f"{request}\n\n> {' '.join(words)[-_RESPONSE_END_CHARS:]}")


_CJK_CHARACTER = re.compile(f"[{CJK}]")
_CHARS_PER_UNIT = 4
_TYPED_LINES = 4
_PASTED_WEIGHT = 0.01


def size(text: str) -> float:
    """A tokenizer-free estimate of a text's tokens."""
    if text.isascii():
        ideographs = 0
    else:
        ideographs = len(_CJK_CHARACTER.findall(text))
    return max(len(text.split()), len(text) / _CHARS_PER_UNIT, ideographs)


def reduce(text: str, budget: float, *, keep_ends: bool = False) -> str:
    """The text itself if it fits, else its best sentences, else its heaviest words.

    `keep_ends` puts the first and last sentence before all others: a pasted log repeats its own
    words, and would otherwise outweigh the question beside it.
    """
    if _fits(text, budget):
        return text
    masked = without_code_and_links(text).strip()
    if _fits(masked, budget):
        return masked
    weights = _word_weights(masked)
    pieces = sentences(masked)
    if keep_ends:
        pieces = [part for piece in pieces for part in _end_lines_apart(piece, weights, budget)]
    ranked = _ranked([_mean_weight(piece, weights) for piece in pieces])
    if keep_ends:
        ranked = list(dict.fromkeys([0, len(pieces) - 1, *ranked]))
    kept = _fill([_terminated(piece) for piece in pieces], ranked, budget)
    return kept or _heaviest_words(weights, budget) or masked[: int(budget)]


def _fits(text: str, budget: float) -> bool:
    return len(text) <= budget * _CHARS_PER_UNIT and size(text) <= budget


def _word_weights(text: str) -> dict[str, float]:
    """The softmax of each word's count, short of the divisor, which changes no ranking."""
    counts = Counter(content_words(text))
    highest = max(counts.values(), default=0)
    return {word: math.exp(count - highest) for word, count in counts.items()}


def _mean_weight(sentence: str, weights: dict[str, float]) -> float:
    words = content_words(sentence)
    return sum(weights.get(word, 0) for word in words) / max(len(words), 1)


def _ranked(weights: Sequence[float]) -> list[int]:
    return sorted(range(len(weights)), key=lambda index: -weights[index])


def _end_lines_apart(sentence: str, weights: dict[str, float], budget: float) -> list[str]:
    """A question with no mark between it and a paste runs into it. Its own lines may still fit."""
    if _fits(sentence, budget):
        return [sentence]

    def typed(lines: list[str]) -> int:
        """How many lines come before the paste, which is known by repeating its words."""
        typed_lines = takewhile(lambda line: _mean_weight(line, weights) < _PASTED_WEIGHT, lines)
        return max(sum(_fits(text, budget / 2) for text in accumulate(typed_lines)), 1)

    lines = sentence.split("\n")
    head = typed(lines[:_TYPED_LINES])
    tail = max(len(lines) - typed(lines[::-1][:_TYPED_LINES]), head)
    parts = ("\n".join(part).strip() for part in (lines[:head], lines[head:tail], lines[tail:]))
    return list(filter(None, parts))


def _terminated(sentence: str) -> str:
    return sentence + (" " if sentence.endswith((".", "!", "?")) else "\n\n")


def _heaviest_words(weights: dict[str, float], budget: float) -> str:
    return _fill([f"{word} " for word in weights], _ranked(list(weights.values())), budget)


def _fill(pieces: Sequence[str], preferred: Iterable[int], budget: float) -> str:
    """The pieces that fit, chosen in order of preference and joined in their own order."""
    chosen: list[int] = []
    joined = ""
    for index in preferred:
        if len(joined) + len(pieces[index]) > budget * _CHARS_PER_UNIT + len("\n\n"):
            continue
        trial = "".join(pieces[kept] for kept in sorted([*chosen, index])).rstrip()
        if _fits(trial, budget):
            chosen.append(index)
            joined = trial
    return joined
