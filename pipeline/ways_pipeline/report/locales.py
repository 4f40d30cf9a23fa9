"""The locale audit, as a section of the report."""

from collections.abc import Iterator

from ways_pipeline.params import Params
from ways_pipeline.report.markup import number
from ways_runtime.bundle.bundle import Bundle
from ways_runtime.embedding.encoder import MULTILINGUAL
from ways_runtime.evaluation.locales import LocaleFloors, audit_locales, by_language
from ways_runtime.text.safe import table


def locale_section(bundle: Bundle, params: Params) -> Iterator[str]:
    yield "## Locale aliases"
    ways = [way for way in bundle.tree.ways if way.embeddable]
    if MULTILINGUAL not in bundle.lanes or not any(way.locales for way in ways):
        yield "There is nothing to audit without locale aliases and the multilingual lane."
        return
    vectors, floors = bundle.lanes[MULTILINGUAL].vectors, LocaleFloors(**dict(params.locale_audit))
    scores = audit_locales(ways, {way.id: vectors[way.digest].aliases for way in ways}, floors)
    flagged = [score for score in scores if score.flags]
    yield (
        "Fidelity is an alias's cosine to its way's English anchor. Discrimination is that, less "
        f"its best cosine to another way's alias. {len(flagged)} of {len(scores)} aliases are "
        f"under {floors.min_fidelity:.2f} or {floors.min_discrimination:.2f}. A flag does not "
        "stop the ship; `ways tune locale` lists them all."
    )
    yield table(
        ["Language", "Aliases", "Flagged", "Mean fidelity"],
        (
            (
                lang,
                in_language["aliases"],
                in_language["flagged"],
                number(in_language["mean_fidelity"]),
            )
            for lang, in_language in by_language(scores).items()
        ),
    )
    if flagged:
        yield table(
            ["Way", "Language", "Fidelity", "Discrimination", "Confused with"],
            (
                (s.way, s.lang, number(s.fidelity), number(s.discrimination), s.confused_with or "")
                for s in flagged[: params.report.rows]
            ),
        )
