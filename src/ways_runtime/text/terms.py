"""Terms: words cut down so that a prompt and a way agree on them despite inflection."""

import re
from functools import lru_cache

from ways_runtime.text.words import CJK, content_words

_SCRIPT_RUN = re.compile(f"([{CJK}]+)|([^{CJK}]+)")
_SUFFIXES = ("ations", "ation", "ings", "ing", "ies", "ed", "es", "s", "ly", "er", "e", "y")
_SHORTEST_STEM = 3
# Cutting at a fixed length is the one stemmer that serves every spaced language.
_LONGEST_STEM = 6
_LONGEST_WORD = 100


def terms(text: str) -> list[str]:
    words = content_words(text.replace("_", " "))
    return [term for word in words for term in _terms_of(word[:_LONGEST_WORD])]


@lru_cache(maxsize=16_384)
def _terms_of(word: str) -> tuple[str, ...]:
    """Unspaced scripts give no word boundaries, so each pair of their characters is a term."""
    found: list[str] = []
    for unspaced, spaced in _SCRIPT_RUN.findall(word):
        found += [unspaced[start : start + 2] for start in range(len(unspaced) - 1)]
        if spaced:
            found.append(_stem(spaced))
    return tuple(found)


def _stem(word: str) -> str:
    for suffix in _SUFFIXES:
        if word.endswith(suffix) and len(word) - len(suffix) >= _SHORTEST_STEM:
            return word.removesuffix(suffix)[:_LONGEST_STEM]
    return word[:_LONGEST_STEM]
