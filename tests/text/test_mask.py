import pytest

from ways_runtime.limits import MATCHED_CHARS_AT_EACH_END
from ways_runtime.text.said import without_code_and_links


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("a ```\ngit push\n``` b", "a   b"),
        ("a\n~~~sh\ngit push\n~~~\nb", "a\n \nb"),
        ("````\n```\ninner\n```\n```` b", "  b"),
        ("see https://example.com/deploy now", "see   now"),
        ("https://example.com/aを見て", " を見て"),
        ("an open ```\nfence stays", "an open ```\nfence stays"),
        ("`inline` code and CASE stay", "`inline` code and CASE stay"),
    ],
)
def test_closed_fences_and_links_become_a_space(text, masked):
    assert without_code_and_links(text) == masked


def test_only_the_two_ends_of_a_long_text_are_read():
    half = "x" * MATCHED_CHARS_AT_EACH_END
    assert without_code_and_links(half + half) == half + half
    assert "!" not in without_code_and_links(f"{half}!{half}")


def test_the_ends_are_counted_after_masking():
    fence = f"```\n{'x' * 2 * MATCHED_CHARS_AT_EACH_END}\n```"
    assert "question" in without_code_and_links(f"{fence} question {fence}")
