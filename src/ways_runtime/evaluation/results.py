"""Running labelled turns through the scanner, and summing up how it did."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ways_runtime.embedding.encoder import Floats
from ways_runtime.evaluation.figures import COUNTS, Bootstrap, figures, intervals
from ways_runtime.library.documents.sections import ID_PREFIX
from ways_runtime.library.labels import Turn, is_golden
from ways_runtime.library.way import ancestors
from ways_runtime.matching.decision import Decision
from ways_runtime.matching.query import Query, Situation
from ways_runtime.matching.scanner import Scanner
from ways_runtime.project import Project
from ways_runtime.text.safe import utf16_units

_CONFUSIONS_LISTED = 10


@dataclass(frozen=True)
class Result:
    turn: Turn
    decision: Decision
    characters: int
    """Of the fired ways' bodies, before the budget and without macros."""
    losses: Sequence[str]
    """For each expected way that did not fire, the outcome that it had instead."""
    first_look: Decision
    """By the prompt alone. `decision` adds the second look, if the turn has a `next`."""
    first_characters: int

    @property
    def by_prompt_alone(self) -> "Result":
        return replace(self, decision=self.first_look, characters=self.first_characters)

    @property
    def without_sections(self) -> "Result":
        decision, first_look = (
            replace(look, candidates=[c for c in look.candidates if c.lines is None])
            for look in (self.decision, self.first_look)
        )
        return replace(self, decision=decision, first_look=first_look)

    @property
    def missed(self) -> list[str]:
        return [way for way in self.turn.expect if way not in self.decision.fired]

    @property
    def wrong(self) -> list[str]:
        return [way for way in self.decision.fired if way not in acceptable(self.turn)]

    @property
    def broken_pins(self) -> list[str]:
        fired, at = self.decision.fired, self.turn.at
        return [
            *(f"{at}: `{way}` is forbidden but fired" for way in self.turn.forbid if way in fired),
            *(
                f"{at}: `{w}` is required but did not fire"
                for w in self.turn.require
                if w not in fired
            ),
        ]


def run_turn(scanner: Scanner, turn: Turn, project: Project | None = None) -> Result:
    """As the first turn of a conversation: nothing has been shown yet."""
    query = Query.of_turn(turn)
    situation = Situation(query.usual_scope, project)
    if is_golden(turn) and turn.expect:
        situation = _where_it_applies(turn.expect[0], scanner, situation)
    first_look = scanner.scan(query.first_look, situation, lists_all_ways=False)
    decision = scanner.look_again(first_look, query, situation, lists_all_ways=False)
    in_play = scanner.in_play(situation).by_id
    outcomes: dict[str, str] = {
        candidate.way: candidate.outcome for candidate in decision.candidates
    }
    if decision.tier == "late-interaction":
        also_ran = "not-admitted"
    else:
        also_ran = "below-threshold"
    losses = [
        outcomes.get(
            way, also_ran if way in in_play or way.startswith(ID_PREFIX) else "not-in-play"
        )
        for way in turn.expect
        if way not in decision.fired
    ]
    characters, first_characters = (
        sum(utf16_units(scanner.by_id[way].shown_text) for way in look.fired)
        for look in (decision, first_look)
    )
    return Result(turn, decision, characters, losses, first_look, first_characters)


def _where_it_applies(way_id: str, scanner: Scanner, situation: Situation) -> Situation:
    """A golden prompt tests a way's wording, so its `when` and scope do not count against it."""
    scope = situation.scope
    if way_id in scanner.by_id:
        scopes = scanner.by_id[way_id].triggers.scopes or scanner.settings.default_scope
        if scopes and scope not in scopes:
            scope = scopes[0]
    return replace(situation, scope=scope, waived=frozenset([way_id]))


def summarise(
    results: Sequence[Result], bootstrap: Bootstrap, in_own_language: Sequence[Result]
) -> dict[str, Any]:
    """`in_own_language` were each run with `language` set to the turn's, and give only its rows."""

    def by(group: Callable[[Turn], str], among: Sequence[Result]) -> dict[str, Any]:
        return {
            name: scores([result for result in among if group(result.turn) == name], bootstrap)
            for name in sorted({group(result.turn) for result in among})
        }

    return {
        **scores(results, bootstrap),
        "first_look": scores([result.by_prompt_alone for result in results], bootstrap),
        "by_kind": by(lambda turn: turn.kind, results),
        "by_language": by(lambda turn: turn.lang, in_own_language),
        "by_channel": _by_channel(results, bootstrap),
        "lost_at": dict(
            Counter(loss for result in results for loss in result.losses).most_common()
        ),
        "confusions": _confusions(results),
        "broken_pins": [pin for result in results for pin in result.broken_pins],
    }


def scores(
    results: Sequence[Result], bootstrap: Bootstrap, channel: str | None = None
) -> dict[str, Any]:
    """With a `channel`, as if only its fires had happened."""
    fired = [
        [
            hit.way
            for hit in result.decision.candidates
            if hit.fired and channel in (None, hit.channel)
        ]
        for result in results
    ]
    counts = tally([result.turn for result in results], fired)
    turns = max(len(results), 1)
    summary = {"turns": len(results), **figures(counts), "intervals": intervals(counts, bootstrap)}
    summary["fires_per_turn"] = round(sum(map(len, fired)) / turns, 3)
    if channel is None:
        summary["characters_per_turn"] = round(sum(result.characters for result in results) / turns)
    return summary


def _by_channel(results: Sequence[Result], bootstrap: Bootstrap) -> dict[str, Any]:
    channels = {hit.channel for result in results for hit in result.decision.candidates}
    return {name: scores(results, bootstrap, name) for name in sorted(filter(None, channels))}


def _confusions(results: Sequence[Result]) -> list[dict[str, Any]]:
    """Wrong fires, beside the way that the turn missed or else expected. None expects nothing."""
    pairs = Counter(
        (expected, fired)
        for result in results
        for fired in result.wrong
        for expected in result.missed or result.turn.expect or [""]
    )
    ranked = sorted(pairs.items(), key=lambda item: (-item[1], item[0]))[:_CONFUSIONS_LISTED]
    return [
        {"expected": expected or None, "fired": fired, "turns": turns}
        for (expected, fired), turns in ranked
    ]


def acceptable(turn: Turn) -> set[str]:
    """The ways whose fire is no mistake."""
    parents = (parent for way in turn.expect for parent in ancestors(way))
    return {*turn.expect, *turn.allow, *turn.require, *parents}


def tally(turns: Sequence[Turn], fired: Sequence[Collection[str]]) -> Floats:
    """Turns by counts: expected, found, fires, good fires, should be quiet, was quiet."""
    rows = [
        (
            len(turn.expect),
            len(set(turn.expect).intersection(ways)),
            len(ways),
            len(acceptable(turn).intersection(ways)),
            not turn.expect,
            not turn.expect and not ways,
        )
        for turn, ways in zip(turns, fired, strict=True)
    ]
    return np.array(rows, float).reshape(-1, COUNTS)
