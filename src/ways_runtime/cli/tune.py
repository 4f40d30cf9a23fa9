"""`ways tune locale`."""

from dataclasses import asdict
from pathlib import Path

import click

from ways_runtime.cli import opening
from ways_runtime.cli.output import json_option, number, print_json, print_table, say
from ways_runtime.embedding.cache import CachingEncoder, VectorCache
from ways_runtime.embedding.encoder import MULTILINGUAL, Floats
from ways_runtime.evaluation.locales import LocaleFloors, LocaleScore, audit_locales, by_language
from ways_runtime.library.way import Way
from ways_runtime.problems import WaysError
from ways_runtime.workspace import Workspace


@click.group()
def tune() -> None:
    """Audit a library. Changes none of its files."""


@tune.command()
@opening.ways_option
@click.option("--lang", metavar="CODE", help="Only this language's aliases.")
@json_option
def locale(ways: Path | None, lang: str | None, as_json: bool) -> None:
    """Flag locale aliases that stray from their way, or sit as close to another."""
    workspace = opening.open_and_announce(ways, {})
    embeddable = [way for way in workspace.library.ways if way.embeddable]
    floors = LocaleFloors()
    scores = audit_locales(embeddable, _alias_vectors(embeddable, workspace), floors)
    scores = [score for score in scores if lang is None or score.lang == lang.lower()]
    if as_json:
        rows = [asdict(score) for score in scores]
        print_json({**asdict(floors), "languages": by_language(scores), "aliases": rows})
    elif scores:
        _print(scores, floors)
    else:
        say("There are no such locale aliases. They go in <name>.locales.jsonl, beside a way.")


def _alias_vectors(ways: list[Way], workspace: Workspace) -> dict[str, Floats]:
    if not workspace.bundle or MULTILINGUAL not in workspace.bundle.lanes:
        raise WaysError(
            "this needs a bundle with the multilingual lane; build one with `dvc repro`"
        )
    lane = workspace.bundle.lanes[MULTILINGUAL]
    cache = VectorCache(workspace.places.vector_cache)
    encoder = CachingEncoder(lane, lane.model.fingerprint, cache)
    return {
        way.id: lane.vectors[way.digest].aliases
        if way.digest in lane.vectors
        else encoder.encode([alias.text for alias in way.aliases])
        for way in ways
    }


def _print(scores: list[LocaleScore], floors: LocaleFloors) -> None:
    flagged = [score for score in scores if score.flags]
    if flagged:
        print_table(
            ["way", "lang", "fidelity", "discrimination", "low", "confused with"],
            (
                (
                    s.way,
                    s.lang,
                    *map(number, (s.fidelity, s.discrimination)),
                    ", ".join(s.flags),
                    s.confused_with,
                )
                for s in flagged
            ),
        )
        say()
    rows = (
        (lang, in_language["aliases"], in_language["flagged"], number(in_language["mean_fidelity"]))
        for lang, in_language in by_language(scores).items()
    )
    print_table(["lang", "aliases", "flagged", "mean fidelity"], rows)
    say(
        f"\n{len(flagged)} of {len(scores)} aliases have a fidelity under "
        f"{floors.min_fidelity:.2f} or a discrimination under {floors.min_discrimination:.2f}."
    )
