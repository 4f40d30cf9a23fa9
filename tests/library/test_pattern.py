import pytest
from hypothesis import given
from hypothesis import strategies as st

from ways_runtime.library.pattern import Pattern, haystack

ATOMS = st.sampled_from(["a", "b", "K", "s", "i", "é", ".", r"\b", "[ab]", "[^a]", r"\w", "^", " "])
REGEXES = st.recursive(
    ATOMS,
    lambda inner: st.builds(
        str.format,
        st.sampled_from(
            ["{}{}", "({}|{})", "({})?{}", "({})+{}", "({}){{0,2}}{}", "(?!{}){}", "(?-i:{}){}"]
        ),
        inner,
        inner,
    ),
    max_leaves=6,
)


@pytest.mark.parametrize(
    ("source", "text", "matched"),
    [
        (r"\bssh\b", "use SSH here", "SSH"),
        ("a|(?-i)B", "b", None),
        ("a|(?-i)B", "B", "B"),
        (r"\p{Han}+", "see 部署 now", "部署"),
        ("[[:alpha:]]+", "12ab", "ab"),
        (r"end\z", "end\n", None),
        (r"\bcaf\b", "café", None),
        (r"\bтест\b", "один ТЕСТ", "ТЕСТ"),
        (r"\<ssh\b{end}", "sshd or SSH", "SSH"),
        (r"\x{1F680}", "go 🚀", "🚀"),
    ],
)
def test_patterns_are_in_rusts_dialect_and_ignore_case(source, text, matched):
    found = Pattern.parse(source).search(text)
    assert (found and found[0]) == matched


def test_needles_are_the_literals_that_a_match_must_hold():
    assert Pattern.parse(r"\b(Deploy|roll ?back)s?\b").needles == ("deploy", "roll")


@given(REGEXES, st.lists(st.text("abABkK\u212asSſiIİıé ", max_size=8), min_size=10))
def test_needles_never_hide_a_match(source, texts):
    pattern = Pattern.parse(source)
    for text in texts:
        if pattern.needles and pattern.search(text) is not None:
            assert any(needle in haystack(text) for needle in pattern.needles)
