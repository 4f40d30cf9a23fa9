"""The decision's arithmetic, on made-up probabilities, just either side of each threshold."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ways_runtime.bundle.manifest import LateInteraction
from ways_runtime.library.way import Way
from ways_runtime.matching.decide import Evidence, Hit, Thresholds, decide
from ways_runtime.matching.late import late_interaction
from ways_runtime.settings import Settings

THRESHOLDS = Thresholds.of(Settings())
EN, MULTI = "semantic:embedding:en", "semantic:embedding:multi"
KEYWORD = {0: Hit("keyword", "word", needs_floor=True)}


def decided(probabilities, hits=None, shown=(), thresholds=THRESHOLDS, multi=None, **more):
    lanes = {EN: np.array(list(probabilities.values()))}
    lanes |= {MULTI: np.array(multi)} if multi else {}
    evidence = Evidence(list(map(Way, probabilities)), hits or {}, lanes, **more)
    return {candidate.way: candidate for candidate in decide(evidence, thresholds, shown)}


def late(cosine, confirm, ways=1):
    cosines = np.full((2, ways), cosine)
    return late_interaction(["one", "two"], cosines, lambda *_: confirm, LateInteraction())


@pytest.mark.parametrize(
    ("probability", "outcome"),
    [(0.5, "fired"), (0.499, "near-miss"), (0.45, "near-miss"), (0.449, "below-threshold")],
)
def test_the_fire_threshold_and_the_near_miss_margin(probability, outcome):
    assert decided({"a": probability})["a"].outcome == outcome


@pytest.mark.parametrize(("probability", "outcome"), [(0.15, "fired"), (0.149, "keyword-gated")])
def test_the_keyword_floor_on_either_lane(probability, outcome):
    assert decided({"a": probability}, KEYWORD)["a"].outcome == outcome
    assert decided({"a": 0.01}, KEYWORD, multi=[probability])["a"].outcome == outcome


@pytest.mark.parametrize(("alone", "outcome"), [(0.15, "fired"), (0.149, "keyword-gated")])
def test_the_floor_also_passes_on_the_prompt_without_the_response(alone, outcome):
    assert decided({"a": 0.01}, KEYWORD, without_response=[[alone]])["a"].outcome == outcome


def test_a_strict_keyword_or_one_with_no_calibrated_signal_always_fires():
    assert decided({"a": 0.0}, {0: Hit("keyword", "word")})["a"].channel == "keyword"
    assert decided({"a": math.nan}, KEYWORD)["a"].channel == "keyword"


def test_a_keyword_fire_outranks_a_semantic_one_and_a_gated_keyword_does_not():
    assert decided({"a": 0.9}, KEYWORD)["a"].channel == "keyword"
    rescued = decided({"a": 0.01}, KEYWORD, late=late(0.6, 0.6))["a"]
    assert rescued.channel == "semantic:late-interaction:en"


def test_english_fires_first_and_the_multilingual_lane_otherwise():
    both = decided({"a": 0.6, "b": 0.4}, multi=[0.9, 0.7])
    assert (both["a"].channel, both["a"].score) == (EN, 0.6)
    assert (both["b"].channel, both["b"].score) == (MULTI, 0.7)


@pytest.mark.parametrize(("probability", "fires"), [(0.4, True), (0.399, False)])
def test_an_ancestor_shown_earlier_or_fired_now_lowers_the_threshold(probability, fires):
    assert decided({"a/b/c": probability}, shown=["a"])["a/b/c"].fired == fires
    assert decided({"a/b": probability, "a": 0.9})["a/b"].fired == fires


@pytest.mark.parametrize(("probability", "fires"), [(0.3, True), (0.299, False)])
def test_a_boost_stops_at_its_floor(probability, fires):
    thresholds = Thresholds.of(Settings(parent_threshold_multiplier=0.1))
    assert decided({"a/b": probability}, shown=["a"], thresholds=thresholds)["a/b"].fired == fires


def test_only_an_ancestor_boosts_and_never_the_keyword_floor():
    assert not decided({"ab/c": 0.45}, shown=["a", "ab/d", "ab/c/e"])["ab/c"].fired
    assert not decided({"a/b": 0.14}, KEYWORD, shown=["a"])["a/b"].fired


def test_a_child_says_when_it_owes_its_fire_to_a_parent_of_this_scan():
    ways = {"a": 0.9, "a/owing": 0.45, "a/own": 0.6}
    assert [c.boosted_by for c in decided(ways).values()] == [(), (), ("a",)]
    assert decided(ways, shown=["a"])["a/owing"].boosted_by == ()


def test_late_interaction_alone_decides_the_semantic_channel():
    assert decided({"a": 0.99}, late=late(0.6, 0.1))["a"].outcome == "not-confirmed"
    assert decided({"a": 0.01}, late=late(0.6, 0.6))["a"].score == 1


@pytest.mark.parametrize(
    ("probability", "shown", "outcome"),
    [(0.3, [], "fired"), (0.299, [], "keyword-gated"), (0.241, ["a"], "fired")],
)
def test_a_way_can_have_its_own_threshold_and_no_keyword_floor(probability, shown, outcome):
    thresholds = Thresholds(1, 0.8, math.inf, 0.05, scales=np.array([0.3]))
    way = decided({"a/b": probability}, KEYWORD, shown, thresholds)["a/b"]
    assert way.outcome == outcome
    assert way.channel != "keyword"


@given(st.lists(st.floats(0, 1), min_size=4, max_size=4), st.sets(st.integers(0, 3)))
def test_leaving_out_the_also_rans_changes_no_other_outcome(probabilities, hit):
    ways = list(map(Way, ["a", "a/b", "a/b/c", "d"]))
    evidence = Evidence(ways, dict.fromkeys(hit, KEYWORD[0]), {EN: np.array(probabilities)})
    of_all_ways, contenders = (
        [
            c
            for c in decide(evidence, THRESHOLDS, lists_from=lists_from)
            if c.outcome != "below-threshold"
        ]
        for lists_from in (None, 1)
    )
    assert contenders == of_all_ways
