"""What the rule decided, with the numbers that explain it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from ways_runtime.problems import Fault

Tier = Literal["late-interaction", "single-vector", "fitted", "keyword-only"]
Outcome = Literal[
    "fired",
    "pointed",
    "displaced",
    "keyword-gated",
    "near-miss",
    "not-admitted",
    "capped",
    "not-confirmed",
    "below-threshold",
]


@dataclass(frozen=True)
class Candidate:
    """One way's fate in one scan. A number is None where it does not apply."""

    way: str
    source: str
    outcome: Outcome
    channel: str | None = None
    score: float | None = None
    probability: float | None = None
    peak: float | None = None
    share: float | None = None
    confirm: float | None = None
    won_chunk: str | None = None
    threshold: float | None = None
    """What the probability had to reach, after any parent boost."""
    matched: str | None = None
    """The text that the way's regex hit."""
    boosted_by: tuple[str, ...] = ()
    """Ancestors fired in this scan, without whose boost the way would not have fired."""
    contributions: Mapping[str, float] | None = None
    """Under the fitted rule, each feature's part of the logit."""
    example: Mapping[str, object] | None = None
    """The way's closest example: its `prompt`, whether it `fires`, and its `cosine`."""
    lines: tuple[int, int] | None = None
    """A section's first and last line in `source`."""

    @property
    def fired(self) -> bool:
        return self.outcome == "fired"

    def as_json(self) -> dict[str, Any]:
        return {key: _plain(value) for key, value in vars(self).items()}


@dataclass(frozen=True)
class Decision:
    tier: Tier
    candidates: Sequence[Candidate] = ()
    """Those that fired, in showing order, then pointers, then the others, closest first."""
    surface: str = ""
    """The text that was embedded."""
    checks: Mapping[str, float] = field(default_factory=dict)
    """How well each way's check matched, where it did."""
    faults: tuple[Fault, ...] = ()
    """What the scan had to do without, such as an encoder or a regex that was too slow."""

    @property
    def fired(self) -> list[str]:
        return [candidate.way for candidate in self.candidates if candidate.fired]

    @property
    def pointed(self) -> list[str]:
        return [candidate.way for candidate in self.candidates if candidate.outcome == "pointed"]

    def joined(self, second_look: "Decision") -> "Decision":
        """Both looks at one prompt: whatever either of them offers is offered."""
        candidates = {candidate.way: candidate for candidate in self.candidates}
        for later in second_look.candidates:
            if later.way not in candidates or _standing(later) < _standing(candidates[later.way]):
                candidates[later.way] = later
        in_order = sorted(candidates.values(), key=_standing)
        return replace(self, candidates=in_order, faults=(*self.faults, *second_look.faults))

    def as_json(self) -> dict[str, Any]:
        candidates = [candidate.as_json() for candidate in self.candidates]
        return {
            "tier": self.tier,
            "fired": self.fired,
            "pointed": self.pointed,
            "candidates": candidates,
        }


def _standing(candidate: Candidate) -> int:
    return {"fired": 0, "pointed": 1}.get(candidate.outcome, 2)


def _plain(value: Any) -> Any:
    """Numbers are rounded, because later digits differ between machines."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return list(value)
    if isinstance(value, float):
        return round(value, 4)
    return value
