"""What the starter library and its labels promise."""

import sys
from collections import Counter

import pytest

from support.programs import REPOSITORY, run, ways
from ways_pipeline.libraries import practice_library
from ways_runtime.library.labels import WayNames, read_golden, read_probes, read_turns
from ways_runtime.library.tree import read_tree
from ways_runtime.library.way import Root
from ways_runtime.problems import Problems

DATA = REPOSITORY / "data"
WAYS = read_tree(Root("core", DATA / "ways")).ways
NAMES = WayNames(way.id for way in WAYS)


def test_it_lints_clean():
    assert "0 error(s), 0 warning(s)" in ways("lint", DATA / "ways").stdout


def test_its_catalogue_is_current():
    catalogue = run(sys.executable, REPOSITORY / ".ci/catalogue.py").stdout
    assert catalogue == (REPOSITORY / "docs/starter.md").read_text()


def test_every_embeddable_way_has_five_golden_prompts():
    golden = read_golden(read_tree(Root("core", DATA / "ways")), Problems())
    counts = Counter(way for turn in golden for way in turn.expect)
    assert min(counts[way.id] for way in WAYS if way.embeddable) >= 5


def test_every_embeddable_way_has_five_locales_and_probes_of_both_labels():
    probes = read_probes(DATA / "probes/calibration_probes.jsonl", NAMES, (), Problems())
    probed = {(probe.way, probe.label) for probe in probes}
    for way in filter(lambda way: way.embeddable, WAYS):
        assert {alias.lang for alias in way.locales} == {"de", "es", "fr", "ja", "zh"}
        assert {(way.id, True), (way.id, False)} <= probed


@pytest.mark.parametrize("name", ["starter", "company", "consultant", "engineering", "everyday"])
def test_every_embeddable_way_has_examples(name):
    found = WAYS if name == "starter" else practice_library(name).ways
    assert min(len(way.examples) for way in found if way.embeddable) >= 12


def test_no_conversation_is_in_two_splits():
    files = (DATA / "probes").glob("conversations-*.jsonl")
    turns = [turn for path in files for turn in read_turns(path, NAMES, Problems())]
    placed = {(turn.conversation, turn.split) for turn in turns}
    assert len(placed) == len({turn.conversation for turn in turns}) > 100


def test_no_turn_is_in_two_splits():
    files = (DATA / "probes").glob("turns-*.jsonl")
    turns = [turn for path in files for turn in read_turns(path, NAMES, Problems())]
    placed = {(turn.prompt.lower(), turn.response, turn.command, turn.split) for turn in turns}
    assert max(Counter(place[:-1] for place in placed).values()) == 1
