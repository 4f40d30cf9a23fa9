"""Word overlap between a text and each way. It catches the jargon that a small encoder blurs."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from ways_runtime.bundle.encoder import Floats
from ways_runtime.text.terms import terms
from ways_runtime.text.words import STOP_WORDS, WORD

# BM25's customary constants.
_SATURATION = 1.2
_LENGTH_NORMALISATION = 0.75
# Keeps a one-word request from scoring as a perfect match.
_PRIOR_TERMS = 2


class Overlap:
    """BM25, scaled so that scores mean the same in libraries of any size."""

    def __init__(self, documents: Sequence[str], background: Sequence[str] | None = None) -> None:
        """A term's rarity is taken from `background`, which must include each document's terms."""
        counts = [Counter(terms(document)) for document in documents]
        frequency = Counter(term for text in background or documents for term in set(terms(text)))
        mean_length = max(sum(map(Counter.total, counts)) / max(len(counts), 1), 1)

        postings: dict[str, list[tuple[int, float]]] = {}
        for way, count in enumerate(counts):
            length = 1 + _LENGTH_NORMALISATION * (count.total() / mean_length - 1)
            for term, times in count.items():
                weight = times * (_SATURATION + 1) / (times + _SATURATION * length)
                postings.setdefault(term, []).append((way, weight))

        self._ways = len(documents)
        self._postings = {}
        for term, entries in postings.items():
            rarity = 1 - math.log(max(frequency[term], 1)) / math.log(self._ways + 1)
            ways, weights = zip(*entries, strict=True)
            self._postings[term] = np.array(ways, np.int32), rarity * np.array(weights, np.float32)

    def scores(self, text: str) -> Floats:
        distinct = dict.fromkeys(terms(text))
        scores = np.zeros(self._ways)
        for term in distinct:
            posting = self._postings.get(term)
            if posting:
                scores[posting[0]] += posting[1]
        return scores / math.sqrt(len(distinct) + _PRIOR_TERMS)

    def familiarity(self, text: str) -> float:
        """The share of the text's letters in English stop words or in the documents' words."""
        words = [word for word in WORD.findall(text.lower()) if not word.isdigit()]
        known = [
            word
            for word in words
            if word in STOP_WORDS or (word.isascii() and self._postings.keys() >= {*terms(word)})
        ]
        return sum(map(len, known)) / max(sum(map(len, words)), 1)
