"""Text to token ids."""

import json
import math
from collections.abc import Callable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

Tokenize = Callable[[str], list[int]]

_WORD_START = "▁"
# Looked for in the bytes, so that any other kind need not be parsed twice.
_UNIGRAM = (b'"type":"Unigram"', b'"type": "Unigram"')
_WORDS_KEPT = 4096


def load_tokenizer(path: Path) -> Tokenize:
    content = path.read_bytes()
    if any(sign in content for sign in _UNIGRAM):
        stored = json.loads(content)
        if _SlimUnigram.can_stand_in(stored):
            return _SlimUnigram(stored).tokenize
    return _from_library(content.decode())


def _from_library(description: str) -> Tokenize:
    from tokenizers import Tokenizer  # A hook call that embeds nothing never pays for it.

    tokenizer = Tokenizer.from_str(description)
    # From tokenizers 1.0 on, a Tokenizer only describes one, and must be compiled to run.
    runnable = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
    return lambda text: list(runnable.encode(text).ids)


def _hash(piece: str) -> int:
    """Of the bytes, since as strings "rs" and "獲" have the same hash."""
    return hash(piece.encode())


class _SlimUnigram:
    """The library keeps a multilingual vocabulary in a tree of 280 MB. This takes 4 MB.

    The library still cleans the text and splits it into words, with a vocabulary of single
    characters. Only the choice of each word's pieces is made here.
    """

    @staticmethod
    def can_stand_in(stored: Mapping[str, Any]) -> bool:
        template = (stored["post_processor"] or {}).get("single", [])
        return (
            [next(iter(item)) for item in template] == ["SpecialToken", "Sequence", "SpecialToken"]
            and "Metaspace" in str(stored["pre_tokenizer"])
            and bool(stored["truncation"])
            and not stored["model"].get("byte_fallback")
        )

    def __init__(self, stored: Mapping[str, Any]) -> None:
        vocabulary, template = stored["model"]["vocab"], stored["post_processor"]
        hashes = np.array([_hash(piece) for piece, _ in vocabulary])
        self._ids = np.argsort(hashes)
        self._hashes = hashes[self._ids]
        self._scores = np.array([score for _, score in vocabulary])
        self._longest = max(len(piece) for piece, _ in vocabulary)
        self._most_pieces = stored["truncation"]["max_length"] - 2
        ends = (template["single"][at]["SpecialToken"]["id"] for at in (0, 2))
        self._first, self._last = (template["special_tokens"][name]["ids"] for name in ends)
        self._pieces_of = lru_cache(_WORDS_KEPT)(self._best_pieces)

        special = {token["id"] for token in stored["added_tokens"]} | {stored["model"]["unk_id"]}
        kept = [at for at, entry in enumerate(vocabulary) if len(entry[0]) == 1 or at in special]
        self._kept = np.array(kept)
        self._characters = "".join("\0" if at in special else vocabulary[at][0] for at in kept)
        unknown = kept.index(stored["model"]["unk_id"])
        model = {"vocab": [vocabulary[at] for at in kept], "unk_id": unknown}
        by_character = {
            **stored,
            "model": {**stored["model"], **model},
            "added_tokens": [
                {**token, "id": kept.index(token["id"])} for token in stored["added_tokens"]
            ],
            "truncation": {
                **stored["truncation"],
                "max_length": (self._most_pieces + 8) * self._longest,
            },
            "padding": None,
            "post_processor": None,
        }
        self._split = _from_library(json.dumps(by_character))

    def tokenize(self, text: str) -> list[int]:
        ids: list[int] = []
        word = ""
        for place in self._split(text):
            character = self._characters[place]
            if character in (_WORD_START, "\0"):
                ids += self._pieces_of(word)
                word = ""
            if character == "\0":
                ids.append(int(self._kept[place]))
            else:
                word += character
        return [*self._first, *[*ids, *self._pieces_of(word)][: self._most_pieces], *self._last]

    def _best_pieces(self, word: str) -> tuple[int, ...]:
        """Of all the ways to cut the word, the one whose pieces' scores add up highest."""
        spans = [
            (start, end)
            for start in range(len(word))
            for end in range(start + 1, min(start + self._longest, len(word)) + 1)
        ]
        hashes = np.array([_hash(word[start:end]) for start, end in spans], np.int64)
        places = np.searchsorted(self._hashes, hashes).clip(max=len(self._hashes) - 1)
        # For each length, the best score of that much of the word, and its last piece and start.
        best = [(0.0, 0, 0), *[(-math.inf, 0, 0)] * len(word)]
        for found in np.flatnonzero(self._hashes[places] == hashes).tolist():
            (start, end), piece = spans[found], int(self._ids[places[found]])
            score = best[start][0] + float(self._scores[piece])
            if score > best[end][0]:
                best[end] = (score, piece, start)
        pieces, end = [], len(word)
        while end:
            _, piece, end = best[end]
            pieces.append(piece)
        return tuple(reversed(pieces))
