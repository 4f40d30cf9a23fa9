from hypothesis import given
from hypothesis import strategies as st

from ways_runtime.library.way import ancestors
from ways_runtime.matching.decide import showing_order
from ways_runtime.matching.decision import Candidate

IDS = st.lists(st.sampled_from(["a", "b", "a-b"]), min_size=1, max_size=3).map("/".join)
HITS = st.dictionaries(IDS, st.sampled_from([0.5, 0.7, 0.9, "x", "xyz"]))


def ordered(hits):
    """A text stands for a regex hit, and a number for a score."""
    candidates = (
        Candidate(way, "", "fired", **{"matched" if isinstance(hit, str) else "score": hit})
        for way, hit in hits.items()
    )
    return [candidate.way for candidate in showing_order(candidates)]


def test_longer_regex_hits_come_first_then_higher_scores_then_ids():
    hits = {"low": 0.5, "z": 0.9, "y": 0.9, "any": ".md", "readme": "README.md"}
    assert ordered(hits) == ["readme", "any", "y", "z", "low"]


def test_a_subtree_ranks_by_its_best_hit_and_opens_with_its_parent():
    assert ordered({"b": 0.8, "a/x": 0.6, "a/y": 0.9, "a": 0.5}) == ["a", "a/y", "a/x", "b"]


@given(HITS, st.randoms())
def test_the_order_is_a_permutation_that_ignores_the_input_order(hits, random):
    shuffled = dict(random.sample(list(hits.items()), len(hits)))
    assert ordered(shuffled) == ordered(hits)
    assert sorted(ordered(hits)) == sorted(hits)


@given(HITS)
def test_each_way_is_directly_followed_by_its_descendants(hits):
    order = ordered(hits)
    for place, way in enumerate(order):
        below = {other for other in order if way in ancestors(other)}
        assert set(order[place + 1 : place + 1 + len(below)]) == below
