import math

import pytest

from ways_runtime.matching import decide


def test_a_score_grows_with_distance_and_falls_with_each_fire():
    assert decide.check_score(3, 0, 0) == 3
    assert decide.check_score(0.6, 9, 2) == pytest.approx(0.6 * (1 + math.log(10)) / 3)


@pytest.mark.parametrize(("scans", "distance"), [(29, 29), (30, 30), (31, 30), (None, 30)])
def test_distance_stops_at_thirty(scans, distance):
    assert decide.check_distance(scans) == distance


def test_the_anchor_is_shown_from_five_scans_on():
    assert (decide.needs_anchor(4), decide.needs_anchor(5)) == (False, True)
