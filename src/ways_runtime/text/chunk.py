"""Splitting prompts and way bodies into the pieces that are embedded."""

import hashlib
import re
from collections.abc import Iterable

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n[^\S\n]*\n")
_AFTER_FULL_WIDTH_END = re.compile(r"(?<=[。！？])")
_BEFORE_HEADING = re.compile(r"^(?=#{1,3} )", re.MULTILINE)
# Unlike in a prompt, a fence opens a line: a body may speak of backticks.
_FENCED_CODE = re.compile(r"^[ \t>]*+(`{3,}+(?!.*`)|~{3,}+)(?s:.*?)(?:\1[`~]*+[ \t]*$|\Z)", re.M)
_HTML_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_LINK = re.compile(r"!?\[([^\[\]\n]{0,300})\]\([^()\s]{0,500}\)")
_MIN_STATEMENT_CHARS = 8
_MIN_SECTION_CHARS = 40


def sentences(text: str) -> list[str]:
    return [stripped for part in _SENTENCE_END.split(text) if (stripped := part.strip())]


def distinct(pieces: Iterable[str], min_chars: int, most: int) -> list[str]:
    """The first pieces that are long enough, each once, with white space collapsed."""
    collapsed = (" ".join(piece.split()) for piece in pieces)
    return list(dict.fromkeys(piece for piece in collapsed if len(piece) >= min_chars))[:most]


def chunks(text: str, min_chars: int, most: int) -> list[str]:
    return distinct(sentences(text), min_chars, most)


def statements(text: str, most: int) -> list[str]:
    """Like chunks, but for any script: Chinese and Japanese sentences are short and unspaced."""
    parts = (part for sentence in sentences(text) for part in _AFTER_FULL_WIDTH_END.split(sentence))
    return distinct(parts, _MIN_STATEMENT_CHARS, most)


def sections(body: str, max_chars: int, most: int) -> list[str]:
    """The opening of each section that says more than its heading."""
    parts = _BEFORE_HEADING.split(_FENCED_CODE.sub("", body))
    return distinct((prose(part)[:max_chars] for part in parts), _MIN_SECTION_CHARS, most)


def body_chunks(body: str, min_chars: int, most: int) -> list[str]:
    return chunks(prose(body), min_chars, most)


def prose(markdown: str) -> str:
    """Markdown without its code, comments and line markers."""
    lines = without_comments(_FENCED_CODE.sub("", markdown)).split("\n")
    return "\n".join(line.lstrip("#>-* \t") for line in lines)


def without_comments(markdown: str) -> str:
    # Past the last end of a comment, each start of one would be read on to the end of the text.
    closed, end, rest = markdown.rpartition("-->")
    return _HTML_COMMENT.sub("", closed + end) + rest


def without_links(markdown: str) -> str:
    """Each link's text stands in for it."""
    return _LINK.sub(r"\1", markdown)


def text_digest(markdown: str) -> str:
    """The same for copies that differ only in spacing, or in where their relative links lead."""
    return hashlib.sha256(" ".join(without_links(markdown).split()).encode()).hexdigest()[:24]
