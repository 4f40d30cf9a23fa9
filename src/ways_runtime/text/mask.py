"""Hiding the parts of a text that are not the writer's own words."""

import re

from ways_runtime.limits import MATCHED_CHARS_AT_EACH_END

# Bounding a fence's length keeps the search linear on a wall of backticks.
_FENCES = (
    re.compile(r"```(`{0,3}+).*?```\1", re.DOTALL),
    re.compile(r"~~~(~{0,3}+)[^\n~]{0,80}+\n.*?~~~\1", re.DOTALL),
)
# Chinese and Japanese put no space after a link.
_URL = re.compile(r"(?:http|Http|HTTP)[sS]?://[^\s\u3000-\u9fff\uff00-\uffef]+")


def mask(text: str) -> str:
    """The two ends of the text, with a space for each closed code fence and URL."""
    for fence in _FENCES:
        text = fence.sub(" ", text)
    return clip(_URL.sub(" ", text) if "://" in text else text)


def clip(text: str, end: int = MATCHED_CHARS_AT_EACH_END) -> str:
    """The two ends of a long text. People put the question before or after what they paste."""
    if len(text) <= 2 * end:
        return text
    return f"{text[:end]}\n\n{text[-end:]}"
