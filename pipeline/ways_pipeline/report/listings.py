"""ways.tsv and decisions.tsv: what a pull request's diff should show."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ways_pipeline import paths
from ways_pipeline.report.markup import write_tsv
from ways_runtime.bundle.manifest import file_hash
from ways_runtime.evaluation.goldens import WayScore
from ways_runtime.library.labels import Probe
from ways_runtime.library.way import Way
from ways_runtime.registry import RULES
from ways_runtime.settings import CORE_ID
from ways_runtime.text.safe import one_line, utf16_units

_HASH_DIGITS = 10
_TEXT_CHARS = 160


def write_ways(ways: Sequence[Way], probes: Sequence[Probe], scores: Sequence[WayScore]) -> None:
    goldens = {score.way: score.goldens_fired for score in scores}
    counts = Counter((probe.way, probe.label) for probe in probes)
    header = "way triggers scope refire characters locales positives negatives aliases body"
    rows = (
        (
            way.id,
            "; ".join(_triggers(way)),
            ",".join(way.triggers.scopes),
            way.refire,
            utf16_units(way.shown_text),
            len(way.locales),
            counts[way.id, True],
            counts[way.id, False],
            _short_hash(*(alias.text for alias in way.aliases)),
            _short_hash(way.body, *((way.check.anchor, way.check.text) if way.check else ())),
            _short_hash(*(f"{example.fires} {example.text}" for example in way.examples)),
            " ".join(
                f"{name}:{file_hash(way.source.parent / name)[:_HASH_DIGITS]}"
                for name in way.scripts
            ),
            goldens.get(way.id, "none"),
        )
        for way in ways
    )
    write_tsv(paths.WAYS_LISTED, [*header.split(), "examples", "scripts", "goldens"], rows)


def write_decisions(decisions: Sequence[Mapping[str, Any]]) -> None:
    texts, labels = ("prompt", "command", "response"), ("kind", "lang", "split")
    fires = ("expect", "allow", *RULES)
    rows = (
        (
            *(one_line(row[key], _TEXT_CHARS) for key in texts),
            *(row[key] for key in labels),
            *(" ".join(sorted(row.get(key, ()))) for key in fires),
        )
        for row in decisions
    )
    write_tsv(paths.DECISIONS_LISTED, (*texts, *labels, *fires), rows)


def _triggers(way: Way) -> Iterator[str]:
    if way.id == CORE_ID:
        yield "session-start"
    if way.embeddable:
        yield "semantic"
    yield from (f"{key}={pattern.source}" for key, pattern in way.triggers.regexes.items())
    if way.triggers.strict:
        yield "strict"
    if way.state:
        yield " ".join(str(part) for part in vars(way.state).values() if part is not None)
    if way.triggers.conditional:
        yield f"when={way.triggers.when_project or ''} {way.triggers.when_file_exists or ''}"
    if way.macro:
        yield f"macro={way.macro}"
    if way.check:
        yield " ".join(["check", *(p.source for p in way.check.triggers.regexes.values())])


def _short_hash(*texts: str) -> str:
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()[:_HASH_DIGITS]
