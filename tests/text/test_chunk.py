from hypothesis import given
from hypothesis import strategies as st

from ways_runtime.text.chunk import body_chunks, sentences, statements
from ways_runtime.text.excerpt import Excerpt, TextSizes

SIZES = TextSizes()
PROSE = st.text("ab .!?\n\té語", max_size=400)


def chunks_of(text):
    return Excerpt(text).chunks(SIZES)


def test_sentences_end_at_a_mark_before_white_space_and_at_a_blank_line():
    text = "Bump to 3.11! Why?\nSee a.py\nand b.py\n \nthen stop"
    assert sentences(text) == ["Bump to 3.11!", "Why?", "See a.py\nand b.py", "then stop"]


def test_a_chunk_needs_twelve_characters():
    assert chunks_of("Eleven lon. Twelve long.") == ["Twelve long."]


def test_a_surface_keeps_its_first_twelve_distinct_chunks():
    numbered = [f"Sentence number {n}." for n in range(13)]
    assert chunks_of(" ".join([numbered[0], *numbered])) == numbered[:12]


def test_a_body_keeps_eight_chunks_without_code_comments_or_markers():
    steps = [f"This is step {n}." for n in range(9)]
    body = "# A long heading\n\n```\nA line of code.\n```\n<!-- A hidden note. -->\n"
    body += "\n".join(f"> - {step}" for step in steps)
    found = body_chunks(body, SIZES.min_chunk_chars, SIZES.max_body_chunks)
    assert found == ["A long heading", *steps[:7]]


def test_a_body_may_speak_of_backticks():
    body = "Open a fence with ``` here.\n\n```sh\nrm -rf the code\n```\n\nKeep each one short."
    assert body_chunks(body, 12, 8) == ["Open a fence with ``` here.", "Keep each one short."]


def test_statements_also_end_at_full_width_marks():
    assert statements("テストを書いてください。それから公開してください。", 12) == [
        "テストを書いてください。",
        "それから公開してください。",
    ]


@given(PROSE)
def test_sentences_lose_nothing_but_white_space(text):
    assert "".join("".join(sentences(text)).split()) == "".join(text.split())


@given(PROSE)
def test_chunks_are_few_long_distinct_and_from_the_text(text):
    found = chunks_of(text)
    assert len(found) == len(set(found)) <= 12
    assert all(len(chunk) >= 12 and chunk in " ".join(text.split()) for chunk in found)
