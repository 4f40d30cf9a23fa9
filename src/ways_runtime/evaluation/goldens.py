"""How each way does on the golden prompts. `ways check` and the pipeline's gate both use this."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from ways_runtime.evaluation.results import Result
from ways_runtime.library.labels import is_golden
from ways_runtime.library.way import Way
from ways_runtime.text.safe import utf16_units

# The share of its own golden prompts that a way must fire on, unless params.yaml says otherwise.
USUAL_FLOOR = 0.5
HEADER = ("way", "goldens fired", "on others'", "on quiet", "taken by", "examples", "characters")

_REMEDIES = {
    "not-in-play": "switch it on, or remove its golden prompts",
    "no trigger": "give it a `description` and a `vocabulary`",
    "keyword-gated": "teach it prompts like this one, or set `pattern_strict`",
    "not-confirmed": "open its body with a sentence on when it applies",
    "capped": "merge or sharpen the ways that overlap it",
}


@dataclass(frozen=True)
class WayScore:
    way: str
    goldens: int
    fired: int
    on_others: int
    """Wrong fires on other ways' golden prompts."""
    on_quiet: int
    taken_by: str | None
    """The way that most often fires wrongly on the prompts that this one misses."""
    examples: int
    characters: int

    def is_under(self, floor: float) -> bool:
        return self.fired < floor * self.goldens

    @property
    def goldens_fired(self) -> str:
        return f"{self.fired} of {self.goldens}" if self.goldens else "none"

    def row(self) -> tuple[object, ...]:
        wrong = (self.on_others, self.on_quiet, self.taken_by or "")
        return (self.way, self.goldens_fired, *wrong, self.examples, self.characters)


@dataclass(frozen=True)
class Failure:
    at: str
    prompt: str
    way: str
    reason: str
    remedy: str


def score_ways(ways: Sequence[Way], results: Sequence[Result]) -> list[WayScore]:
    """Worst first."""
    golden = [result for result in results if is_golden(result.turn)]
    on_others = Counter(way for r in golden if r.turn.expect for way in r.wrong)
    on_quiet = Counter(way for r in golden if not r.turn.expect for way in r.wrong)
    by_way: dict[str, list[Result]] = {way.id: [] for way in ways}
    for result in golden:
        for expected in result.turn.expect:
            by_way.setdefault(expected, []).append(result)
    scores = []
    for way in ways:
        missed = [result for result in by_way[way.id] if result.missed]
        takers = Counter(other for result in missed for other in result.wrong)
        scores.append(
            WayScore(
                way=way.id,
                goldens=len(by_way[way.id]),
                fired=len(by_way[way.id]) - len(missed),
                on_others=on_others[way.id],
                on_quiet=on_quiet[way.id],
                taken_by=max(takers, key=takers.__getitem__, default=None),
                examples=len(way.examples),
                characters=utf16_units(way.shown_text),
            )
        )
    return sorted(scores, key=_worst_first)


def failures(ways: Sequence[Way], results: Sequence[Result]) -> list[Failure]:
    by_id = {way.id: way for way in ways}
    found = []
    for result in (result for result in results if is_golden(result.turn)):
        at, prompt = str(result.turn.at), result.turn.prompt
        for way, outcome in zip(result.missed, result.losses, strict=True):
            if outcome != "not-in-play" and not by_id[way].embeddable:
                outcome = "no trigger"
            usual = f"teach it this in other words: ways teach {way} PROMPT"
            found.append(
                Failure(at, prompt, way, f"missed: {outcome}", _REMEDIES.get(outcome, usual))
            )
        for fire in result.decision.candidates:
            if fire.way in result.wrong:
                remedy = f"teach it the difference: ways teach {fire.way} PROMPT --not"
                if fire.score is None:
                    remedy = f"narrow its regex, which hit `{fire.matched}`"
                found.append(
                    Failure(at, prompt, fire.way, f"fired wrongly: {fire.channel}", remedy)
                )
    return found


def not_quiet(results: Sequence[Result]) -> list[str]:
    """The places of the golden prompts that should bring nothing, and bring something."""
    return [str(r.turn.at) for r in results if is_golden(r.turn) and not r.turn.expect and r.wrong]


def _worst_first(score: WayScore) -> tuple[float, int, int, str]:
    missed = (score.goldens - score.fired) / max(score.goldens, 1)
    return -missed, -score.on_others - score.on_quiet, min(score.goldens, 1), score.way
