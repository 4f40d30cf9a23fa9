"""Late interaction's arithmetic, on made-up cosines, just either side of each gate."""

import math

import numpy as np
import pytest

from ways_runtime.bundle.manifest import LateInteraction
from ways_runtime.matching.late import late_interaction


def verdicts(*cosines, confirm=1.0):
    chunks = [f"chunk {number}" for number in range(len(cosines))]
    return late_interaction(chunks, np.array(cosines), lambda *_: confirm, LateInteraction())


def test_a_share_is_a_softmax_at_008_averaged_over_the_chunks():
    found = verdicts([0.40, 0.32], [-0.1, 0.2])
    assert found.share == pytest.approx([math.e / (math.e + 1) / 2, (1 / (math.e + 1) + 1) / 2])
    assert found.peak.tolist() == [0.40, 0.32]


def test_only_a_chunks_eight_closest_ways_get_mass():
    row = np.linspace(0.69, 0.61, 9)
    found = verdicts(row, row)
    assert (found.share > 0).tolist() == [True] * 8 + [False]
    assert found.outcome(8) == "not-admitted"


@pytest.mark.parametrize(("share", "outcome"), [(0.151, "fired"), (0.149, "not-admitted")])
def test_the_share_gate(share, outcome):
    row = [0.45, 0.45 + 0.08 * math.log(share / (1 - share))]
    assert verdicts(row, row).outcome(1) == outcome


@pytest.mark.parametrize(("peak", "outcome"), [(0.5, "fired"), (0.499, "not-admitted")])
def test_the_peak_gate(peak, outcome):
    assert verdicts([0.9, peak], [0.9, 0.1]).outcome(1) == outcome


@pytest.mark.parametrize(
    ("confirm", "outcome"), [(0.35, "fired"), (0.349, "not-confirmed"), (None, "not-confirmed")]
)
def test_the_confirm_gate(confirm, outcome):
    assert verdicts([0.6], [0.6], confirm=confirm).outcome(0) == outcome


def test_the_six_highest_peaks_are_confirmed_with_ties_by_share_then_id():
    found = verdicts([0.6] * 7 + [0.7], [0] * 6 + [0.3, 0])
    assert [way for way in range(8) if found.outcome(way) == "capped"] == [4, 5]


def test_a_way_is_confirmed_against_the_chunk_that_it_won():
    cosines = np.array([[0.2, 0.7], [0.6, 0.1]])
    found = late_interaction(["x", "y"], cosines, lambda _, chunk: chunk, LateInteraction())
    assert [found.won_chunk(way) for way in (0, 1)] == ["y", "x"]
    assert found.confirm == {0: 1, 1: 0}


def test_a_negative_cosine_or_a_way_with_no_vector_gets_no_mass():
    found = verdicts([-0.2, math.nan], [-0.1, math.nan])
    assert found.share.tolist() == [0, 0]
    assert not found.admitted
