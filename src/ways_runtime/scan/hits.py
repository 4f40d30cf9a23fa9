"""Which of the ways' and their checks' regexes a query hits."""

from collections.abc import Mapping
from dataclasses import dataclass

from ways_runtime.matching.decide import Hit
from ways_runtime.problems import Fault
from ways_runtime.scan.in_play import InPlay
from ways_runtime.scan.query import Query
from ways_runtime.scan.regexes import Searcher
from ways_runtime.text.mask import clip, mask
from ways_runtime.text.shell import simple_commands


@dataclass(frozen=True)
class Hits:
    """Ways are numbered by their place among those in play."""

    ways: Mapping[int, Hit]
    checks: frozenset[int]
    faults: tuple[Fault, ...]


def find_hits(query: Query, in_play: InPlay) -> Hits:
    searcher = Searcher()
    ways = _hits(query, in_play, searcher, of_checks=False)
    checks = {}
    if query.surface in ("bash", "file"):
        checks = _hits(query, in_play, searcher, of_checks=True)
    return Hits(ways, frozenset(checks), tuple(searcher.faults))


def _hits(query: Query, in_play: InPlay, searcher: Searcher, of_checks: bool) -> dict[int, Hit]:
    def search(key: str, texts: list[str], strict: bool = False) -> dict[int, str]:
        return searcher.search(in_play.regexes(key, strict=strict, of_checks=of_checks), texts)

    if query.surface == "file":
        paths = search("files", [clip(query.text).replace("\\", "/")])
        return {way: Hit("file", match) for way, match in paths.items()}

    words = query.description if query.surface == "bash" else query.text
    loose, strict = {}, {}
    if words:
        loose = search("pattern", [mask(words)])
        strict = search("pattern", [clip(words)], strict=True)
    if query.surface == "bash":
        line = clip(query.text)
        commands = search("commands", list(dict.fromkeys([line, *simple_commands(line)])))
        return {way: Hit("bash", match) for way, match in (loose | strict | commands).items()}
    return {
        way: Hit("keyword", match, needs_floor=way in loose)
        for way, match in (loose | strict).items()
    }
