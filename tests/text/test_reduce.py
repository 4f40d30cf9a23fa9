import pytest
from hypothesis import given
from hypothesis import strategies as st

from ways_runtime.matching.query import Query
from ways_runtime.text.excerpt import Excerpt, TextSizes, reduce, size

PIECES = ["cache", "the", "index", "語語語", "x" * 50, ". ", "? ", " ", " ", "\n", "\n\n", "```"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=200).map("".join) | st.text(max_size=600)


@pytest.mark.parametrize(("text", "expected"), [("a b c", 3), ("x" * 40, 10), ("日本語です", 5)])
def test_size_is_the_largest_of_words_quarters_and_ideographs(text, expected):
    assert size(text) == expected


@pytest.mark.parametrize(("kind", "budget"), [("prompt", 110), ("task", 110), ("bash", 75)])
def test_text_is_reduced_only_past_its_budget(kind, budget):
    def surface(words):
        return Query(kind, " ".join(["ab"] * words)).excerpt(TextSizes()).text

    assert size(surface(budget)) == budget
    assert surface(budget + 1) == "ab"


def test_the_sentences_on_the_main_topic_stay_in_their_order():
    text = "The cache is slow. Lunch was lovely yesterday. Cache misses hurt the cache."
    assert reduce(text, 13) == "The cache is slow. Cache misses hurt the cache."


def test_an_overlong_sentence_is_cut_down_to_its_most_repeated_words():
    assert reduce("alpha cache beta cache gamma cache index index", 3) == "cache index"


@pytest.mark.parametrize(
    "layout",
    [
        "{question}\n{log}",
        "{log}\n{question}",
        "Hi,\n{question}\n{log}",
        "{log}\n{question}?\nthanks",
    ],
)
def test_a_pasted_log_does_not_drown_the_question(layout):
    question, log = "why does the deploy hang", "\n".join(["INFO worker took a job"] * 5000)
    assert question in Excerpt.of(layout.format(question=question, log=log), "", 110).text


def test_the_response_gets_what_the_prompt_leaves():
    response = "Shall I add the index? " + "Or would you prefer something else entirely? " * 9
    surface = Excerpt.of("yes please", response, 10)
    assert surface.text == "yes please\n\nShall I add the index?"
    assert Excerpt.of("a b c d e f g h i j", response, 10).context == ""


@given(TEXTS, st.integers(1, 120), st.booleans())
def test_the_result_fits_and_is_then_left_alone(text, budget, keep_ends):
    reduced = reduce(text, budget, keep_ends=keep_ends)
    assert size(reduced) <= budget
    assert reduce(reduced, budget, keep_ends=keep_ends) == reduced
    if size(text) <= budget:
        assert reduced == text
