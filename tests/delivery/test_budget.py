from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from ways_runtime.delivery.render import Budget, render
from ways_runtime.text.safe import SizeLimit

ROOM = SizeLimit(10_000)
SOURCE = Path("ways/long/long.md")
TEXTS = st.builds(
    lambda piece, times: piece * times,
    st.sampled_from(["a", "🎉", "é\n", "\n## Heading\n\nText 🎉.\n", "```\n# code\n```\n"]),
    st.integers(1, 7000),
)


def units(text):
    return sum(2 if ord(character) > 0xFFFF else 1 for character in text)


def test_the_budget_holds_ten_thousand_units_with_the_blank_lines():
    budget = Budget(ROOM)
    assert budget.take("🎉" * 2500)
    assert not budget.take("b" * 4999)
    assert budget.take("b" * 4998)
    assert units(budget.text) == 10_000


def test_a_way_that_could_never_fit_is_cut_at_a_sections_end():
    kept = f"# One\n\n{'a' * 6000}"
    body = f"{kept}\n\n## Two\n\n```\n# not a heading\n```\n{'b' * 6000}"
    assert render(body, SOURCE, ROOM) == f"{kept}\n\n[Cut to fit. The rest is in {SOURCE}]"
    assert render("a" * 10_000, SOURCE, ROOM) == "a" * 10_000


@given(st.lists(TEXTS, max_size=8))
def test_texts_are_taken_whole_in_order_and_only_skipped_for_lack_of_room(texts):
    budget, taken = Budget(ROOM), []
    for text in texts:
        fits = units("\n\n".join([*taken, text])) <= 10_000
        assert budget.take(text) == fits
        taken += [text] * fits
    assert budget.text == "\n\n".join(taken)


@given(TEXTS, TEXTS | st.just(""), st.booleans())
def test_any_way_with_any_macro_fits_an_empty_budget(body, macro, macro_first):
    text = render(body, SOURCE, ROOM, macro, macro_first=macro_first)
    assert Budget(ROOM).take(text)
    assert body in text or str(SOURCE) in text
