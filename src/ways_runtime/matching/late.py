"""Late interaction: each sentence votes for ways, and a winner's own body must agree."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ways_runtime.bundle.manifest import LateInteraction
from ways_runtime.embedding.encoder import Floats
from ways_runtime.matching.decision import Outcome

MIN_CHUNKS = 2


@dataclass(frozen=True)
class LateVerdicts:
    """Ways are numbered as the columns of the cosines were."""

    peak: Floats
    share: Floats
    won_chunk: Callable[[int], str]
    confirm: Mapping[int, float]
    admitted: Mapping[int, Outcome]

    def outcome(self, way: int) -> Outcome:
        return self.admitted.get(way, "not-admitted")


def late_interaction(
    chunks: Sequence[str],
    cosines: Floats,
    body_cosine: Callable[[int, int], float | None],
    points: LateInteraction,
) -> LateVerdicts:
    """`cosines` is chunks by ways, with the ways in order of id and NaN for one with no vector.

    `body_cosine(way, chunk)` is the chunk's best cosine to the way's body, if it has a body.
    """
    peak = cosines.max(axis=0)
    share = np.mean([_mass(row, points) for row in cosines], axis=0)
    passes = (share > 0) & ((share >= points.share_gate) | (peak >= points.peak_gate))
    ranked = sorted(np.flatnonzero(passes).tolist(), key=lambda way: (-peak[way], -share[way], way))

    def won(way: int) -> int:
        return int(cosines[:, way].argmax())

    outcomes: dict[int, Outcome] = dict.fromkeys(ranked, "capped")
    confirm = {}
    for way in ranked[: points.max_winners_to_confirm]:
        outcomes[way] = "not-confirmed"
        cosine = body_cosine(way, won(way))
        if cosine is not None:
            confirm[way] = cosine
            if cosine >= points.confirm_gate:
                outcomes[way] = "fired"
    return LateVerdicts(peak, share, lambda way: chunks[won(way)], confirm, outcomes)


def _mass(cosines: Floats, points: LateInteraction) -> Floats:
    """One chunk's vote: a softmax over its closest ways."""
    mass = np.zeros(len(cosines))
    top = np.flatnonzero(cosines > 0)
    k = points.top_k_per_chunk
    if len(top) > k:
        top = top[cosines[top] >= np.partition(cosines[top], -k)[-k]]
        top = top[np.argsort(-cosines[top], kind="stable")[:k]]
    if len(top):
        weights = np.exp((cosines[top] - cosines[top].max()) / points.softmax_tau)
        mass[top] = weights / weights.sum()
    return mass
