"""Word overlap between a text and each way. It catches the jargon that a small encoder blurs."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import NDArray

from ways_runtime.text.words import STOP_WORDS, WORD, terms

# BM25's customary constants.
_SATURATION = 1.2
_LENGTH_NORMALISATION = 0.75
# Keeps a one-word request from scoring as a perfect match.
_PRIOR_TERMS = 2


# Each term has one number for the life of the process.
_numbers: defaultdict[str, int] = defaultdict(count().__next__)


@dataclass(frozen=True, eq=False)
class TermCounts:
    terms: NDArray[np.int32]
    times: NDArray[np.int32]

    @staticmethod
    def of(*texts: str) -> "TermCounts":
        return TermCounts.counting(terms(" ".join(texts)))

    @staticmethod
    def counting(words: Iterable[str]) -> "TermCounts":
        found = Counter(words)
        numbers = np.array([_numbers[term] for term in found], np.int32)
        return TermCounts(numbers, np.array([*found.values()], np.int32))


class Overlap:
    """BM25, scaled so that scores mean the same in libraries of any size."""

    def __init__(self, documents: Sequence[TermCounts]) -> None:
        self._documents = documents
        numbers = _joined(document.terms for document in documents)
        times = _joined(document.times for document in documents)
        ways = np.repeat(np.arange(len(documents)), [len(document.terms) for document in documents])
        lengths = np.bincount(ways, times, len(documents))
        mean_length = max(lengths.sum() / max(len(documents), 1), 1)
        relative = 1 + _LENGTH_NORMALISATION * (lengths / mean_length - 1)
        weights = times * (_SATURATION + 1) / (times + _SATURATION * relative[ways])
        frequency = np.bincount(numbers)
        rarity = 1 - np.log(frequency[numbers]) / math.log(max(len(documents), 1) + 1)

        by_term = np.argsort(numbers)
        self._ways = ways[by_term].astype(np.int32)
        self._weights = rarity[by_term].astype(np.float32) * weights[by_term].astype(np.float32)
        self._starts = np.concatenate([[0], frequency.cumsum()])

    def scores(self, wanted: Collection[str]) -> NDArray[np.float64]:
        """For each document, given a text's terms."""
        distinct = dict.fromkeys(wanted)
        scores = np.zeros(len(self._documents))
        for posting in filter(None, map(self._posting, distinct)):
            scores[self._ways[posting]] += self._weights[posting]
        return scores / math.sqrt(len(distinct) + _PRIOR_TERMS)

    def familiarity(self, text: str) -> float:
        """The share of the text's letters in English stop words or in the documents' words."""
        words = [word for word in WORD.findall(text.lower()) if not word.isdigit()]
        known = [
            word
            for word in words
            if word in STOP_WORDS or (word.isascii() and all(map(self._posting, terms(word))))
        ]
        return sum(map(len, known)) / max(sum(map(len, words)), 1)

    def _posting(self, term: str) -> slice | None:
        number = _numbers.get(term, len(self._starts))
        if number + 1 >= len(self._starts):
            return None
        start, end = self._starts[number : number + 2].tolist()
        return slice(start, end) if end > start else None


def _joined(arrays: Iterable[NDArray[np.int32]]) -> NDArray[np.int32]:
    return np.concatenate([np.empty(0, np.int32), *arrays])
