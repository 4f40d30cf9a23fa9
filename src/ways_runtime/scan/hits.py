"""Which of the ways' and their checks' regexes a query hits."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ways_runtime.matching.decide import Hit
from ways_runtime.problems import Fault
from ways_runtime.scan.in_play import InPlay
from ways_runtime.scan.query import Query
from ways_runtime.scan.regexes import Searcher
from ways_runtime.text.mask import clip, mask
from ways_runtime.text.shell import Code
from ways_runtime.text.words import CJK

_SCRIPT_CHANGE = re.compile(f"(?<=[{CJK}])(?=[A-Za-z0-9])|(?<=[A-Za-z0-9])(?=[{CJK}])")


@dataclass(frozen=True)
class Hits:
    """Ways are numbered by their place among those in play."""

    ways: Mapping[int, Hit]
    checks: frozenset[int]
    faults: tuple[Fault, ...]


def find_hits(query: Query, in_play: InPlay, *, by_pattern: bool = True) -> Hits:
    """Without `by_pattern`, a way's `pattern` is not tried. Its check's still is."""
    searcher = Searcher()
    ways = _hits(query, in_play, searcher, of_checks=False, by_pattern=by_pattern)
    checks = {}
    if query.surface in ("bash", "file"):
        checks = _hits(query, in_play, searcher, of_checks=True, by_pattern=True)
    return Hits(ways, frozenset(checks), tuple(searcher.faults))


def _hits(
    query: Query, in_play: InPlay, searcher: Searcher, *, of_checks: bool, by_pattern: bool
) -> dict[int, Hit]:
    def search(key: str, texts: Sequence[Code], strict: bool = False) -> dict[int, str]:
        return searcher.search(in_play.regexes(key, strict=strict, of_checks=of_checks), texts)

    if query.surface == "file":
        path = clip(query.text).replace("\\", "/")
        paths = search("files", [Code(path, path)])
        return {way: Hit("file", match) for way, match in paths.items()}

    loose, strict = {}, {}
    if by_pattern and query.words:
        loose = search("pattern", _spellings(mask(query.words)))
        strict = search("pattern", _spellings(clip(query.words)), strict=True)
    channel, commands = "keyword", {}
    if query.surface == "bash":
        channel, commands = "bash", search("commands", query.command_line.spellings)
    return {
        way: Hit(channel, match, needs_floor=way in loose and way not in commands)
        for way, match in (loose | strict | commands).items()
    }


def _spellings(words: str) -> list[Code]:
    """Chinese and Japanese put no space round an English word, so `\\b` would not see it."""
    if words.isascii():
        return [Code(words, words)]
    return [Code(text, text) for text in dict.fromkeys([words, _SCRIPT_CHANGE.sub(" ", words)])]
