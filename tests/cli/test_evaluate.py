import pytest

from support.files import write_rows, write_way
from support.programs import ways, ways_json

TURNS = [
    {"prompt": "alpha child", "expect": ["a/child"], "kind": "direct"},
    {"prompt": "alpha beta", "expect": ["b", "a/child"], "kind": "multi"},
    {"prompt": "alpha beta", "expect": ["a/child"], "allow": ["a"], "lang": "de"},
    {"prompt": "Run it", "command": "beta", "surface": "bash", "expect": []},
    {"prompt": "nothing", "expect": []},
]


@pytest.fixture
def evaluate(bundle, tmp_path):
    root = tmp_path / "ways"
    for way, word in {"a": "alpha", "a/child": "child", "b": "beta"}.items():
        write_way(root, way, f"pattern: {word}\ncommands: {word}", "12345")
    return lambda *turns: ("evaluate", write_rows(tmp_path / "t.jsonl", *turns), "--ways", root)


def test_the_figures_follow_their_definitions(evaluate):
    found = ways_json(*evaluate(*TURNS))
    recall, precision = 2 / 4, 5 / 7
    assert [found[name] for name in ("recall", "precision", "f1", "quiet")] == pytest.approx(
        [recall, precision, 2 * recall * precision / (recall + precision), 1 / 2], abs=1e-4
    )
    low, high = found["intervals"]["recall"]
    assert low < recall < high
    assert (found["fires_per_turn"], found["characters_per_turn"]) == (1.4, 7)
    assert found["by_kind"]["multi"]["recall"] == 0.5
    assert found["by_language"]["de"]["precision"] == 0.5
    assert found["by_channel"]["bash"]["precision"] == 0
    assert found["lost_at"] == {"below-threshold": 2}
    assert {"expected": "a/child", "fired": "b", "turns": 1} in found["confusions"]
    assert "kind multi" in ways(*evaluate(*TURNS)).stdout


def test_a_broken_pin_fails_with_its_line(evaluate):
    pinned = {"prompt": "alpha", "expect": [], "forbid": ["a"], "require": ["b"]}
    printed = ways(*evaluate(TURNS[0], pinned), status=1).stderr
    assert "t.jsonl:2: `a` is forbidden but fired" in printed
    assert "t.jsonl:2: `b` is required but did not fire" in printed


def test_a_misspelt_pin_is_an_error_and_a_note_is_not(evaluate):
    rows = ({"prompt": "x", "expect": [], key: ["a"]} for key in ("note", "forbids"))
    printed = ways(*evaluate(*rows), status=1).stderr
    assert "t.jsonl:2: error: unknown key `forbids`; rename `forbids` to `forbid`" in printed
    assert "t.jsonl:1" not in printed


def test_a_turn_that_names_no_way_is_an_error(evaluate):
    printed = ways(*evaluate({"prompt": "x", "expect": ["a/chlid"]}), status=1).stderr
    assert "t.jsonl:1: error: no way has the id `a/chlid`; did you mean `a/child`?" in printed


def test_a_foreign_turn_has_its_own_row_but_no_credit_under_english(bundle, built_bundle, tmp_path):
    slow = "Warum ist diese Datenbankabfrage so langsam?"
    row = {"prompt": slow, "expect": ["data/queries"], "lang": "de", "kind": "our own kind"}
    turns = write_rows(tmp_path / "t.jsonl", row)
    assert ways_json("evaluate", turns)["recall"] == 1
    summary = ways_json("evaluate", turns, "--language", "en")
    assert (summary["recall"], summary["by_language"]["de"]["recall"]) == (0, 1)
    assert list(summary["by_kind"]) == ["our own kind"]
