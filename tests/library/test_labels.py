import pytest

from support.files import SAVED_AS, write, write_rows
from ways_runtime.library.labels import Probe, WayNames, read_probes, read_turns
from ways_runtime.problems import Problems

NAMES = WayNames(["food/bread", "food/soup"])
CLEAN = """\
# A comment.
{"prompt": "bake a loaf", "way": "food/bread", "label": 1}
{"prompt": "Kuchen backen", "way": "food/bread", "label": 0, "lang": "de"}
"""
TYPED_AS = {
    "true and false": lambda text: text.replace(": 1", ": true").replace(": 0", ": false"),
    "quoted labels": lambda text: text.replace(": 1", ': "1"').replace(": 0", ': "0"'),
    "decimal labels": lambda text: text.replace(": 1", ": 1.0").replace(": 0", ": 0.0"),
    "letter case": lambda text: text.replace('"way": "food', '"Way": "Food').replace('"de', '"DE'),
    "backslashes": lambda text: text.replace("food/", "food\\\\"),
    "blank lines between": lambda text: text.replace("\n", "\n\n"),
}


@pytest.mark.parametrize("spell", (SAVED_AS | TYPED_AS).values(), ids=SAVED_AS | TYPED_AS)
def test_probes_read_the_same_however_they_were_saved(tmp_path, spell):
    problems = Problems()
    assert read_probes(write(tmp_path / "p.jsonl", spell(CLEAN)), NAMES, (), problems) == [
        Probe("bake a loaf", "food/bread", True, "en"),
        Probe("Kuchen backen", "food/bread", False, "de"),
    ]
    assert not problems


def test_every_bad_probe_is_reported_with_its_line_and_remedy(tmp_path):
    path = write_rows(
        tmp_path / "p.jsonl",
        {"prompt": "a", "way": "food/braed", "label": 1},
        {"prompt": "a", "way": "food/bread", "label": 2},
        {"promt": "a", "way": "food/bread", "label": 1},
        {"prompt": "a", "way": "food/soup", "label": 1},
        ["a"],
    )
    problems = Problems()
    assert read_probes(path, NAMES, ["food/soup"], problems) == []
    assert [(problem.at.line, problem.remedy) for problem in problems] == [
        (1, "did you mean `food/bread`?"),
        (2, "write true or false (1 or 0)"),
        (3, "rename `promt` to `prompt`"),
        (4, "give the way a description and a vocabulary, or remove the probe"),
        (5, "write one JSON object a line, with straight double quotes"),
    ]


def test_a_turn_keeps_its_split_when_rows_are_added(tmp_path):
    def splits(numbers):
        rows = ({"prompt": f"turn {number}", "expect": []} for number in numbers)
        turns = read_turns(write_rows(tmp_path / "t.jsonl", *rows), NAMES, Problems())
        return {turn.prompt: turn.split for turn in turns}

    few, many = splits(range(20, 40)), splits(range(60))
    assert few.items() <= many.items()
    assert set(many.values()) == {"train", "validation", "test"}
