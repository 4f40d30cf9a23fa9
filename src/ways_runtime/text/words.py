"""Words, which of them carry a topic, and the terms that they are cut down to for comparing."""

import re
from functools import lru_cache
from itertools import pairwise

CJK = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\uf900-\ufaff"
WORD = re.compile(r"\w+")

_STOP_WORDS = """
    a about after again all also am an and any are as at be because been before being both but by
    can could d did do does doing don down each few for from had has have having he her here him
    his how i if in into is it its just ll m me more most my no nor not now of off on once only or
    other our out over own re s same she should so some such t than that the their them then there
    these they this those through to too under until up us ve very was we were what when where
    which while who why will with would you your
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())


def content_words(text: str) -> list[str]:
    return [word for word in WORD.findall(text.lower()) if word not in STOP_WORDS]


_SCRIPT_RUN = re.compile(f"([{CJK}]+)|([^{CJK}]+)")
_SUFFIXES = ("ations", "ation", "ings", "ing", "ies", "ed", "es", "s", "ly", "er", "e", "y")
_SHORTEST_STEM = 3
# Cutting at a fixed length is the one stemmer that serves every spaced language.
_LONGEST_STEM = 6
_LONGEST_WORD = 100


def terms(text: str, longest_stem: int = _LONGEST_STEM) -> list[str]:
    words = content_words(text.replace("_", " "))
    return [term for word in words for term in _terms_of(word[:_LONGEST_WORD], longest_stem)]


@lru_cache(maxsize=16_384)
def _terms_of(word: str, longest_stem: int) -> tuple[str, ...]:
    """Unspaced scripts give no word boundaries, so each pair of their characters is a term."""
    found: list[str] = []
    for unspaced, spaced in _SCRIPT_RUN.findall(word):
        found += [unspaced[start : start + 2] for start in range(len(unspaced) - 1)]
        if spaced:
            found.append(_without_suffix(spaced)[:longest_stem])
    return tuple(found)


def _without_suffix(word: str) -> str:
    for suffix in _SUFFIXES:
        if word.endswith(suffix) and len(word) - len(suffix) >= _SHORTEST_STEM:
            return word.removesuffix(suffix)
    return word


_IDENTIFIER_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
# Documents have far more words than a library of ways, so they need finer distinctions.
_LONGEST_CODE_STEM = 9


def code_terms(text: str) -> list[str]:
    """For a team's documents, where an identifier counts both whole and by its parts."""
    return [term for word in WORD.findall(text) for term in _code_terms_of(word[:_LONGEST_WORD])]


@lru_cache(maxsize=32_768)
def _code_terms_of(word: str) -> tuple[str, ...]:
    parts = _IDENTIFIER_PART.findall(word) if word.isascii() else [word]
    joined = ["".join(parts).lower()] if len(parts) > 1 else []
    return (*joined, *terms(" ".join(parts), _LONGEST_CODE_STEM))


_PLAIN_WORD = re.compile(r"[a-z']+")


def phrases(text: str) -> set[str]:
    """Each word, each pair of neighbours, and after `^` how the text opens.

    Small words count, as "not" and "won't" must.
    """
    words = _PLAIN_WORD.findall(text.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'"))
    openings = (f"^{' '.join(words[:count])}" for count in (1, 2))
    return {*words, *map(" ".join, pairwise(words)), *openings}
