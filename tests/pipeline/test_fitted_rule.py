import json
import shutil

from support.files import write_rows
from support.programs import REPOSITORY
from ways_pipeline import paths, tables
from ways_pipeline.fitting.curve import UnfittableError
from ways_pipeline.fitting.lane import LaneFit
from ways_pipeline.libraries import HELD_OUT, practice_library, turn_key
from ways_pipeline.params import read_params
from ways_pipeline.stages import fit_rule, tune_encoder
from ways_pipeline.tuning.pairs import turns_to_tune_on
from ways_runtime.bundle.bundle import Bundle
from ways_runtime.embedding.encoder import OnnxEncoder
from ways_runtime.library.labels import is_golden


def test_the_rule_is_plain_numbers_and_names_no_way(built_bundle):
    stored = (built_bundle / "fire-rule.json").read_text()
    assert json.loads(stored).keys() == {"en", "tuned", "multi", "tuned-multi"}
    assert not any(way.id in stored for way in Bundle(built_bundle).tree.ways if "/" in way.id)


def test_no_test_turn_and_no_turn_left_for_the_rule_was_tuned_on(built_bundle, monkeypatch):
    monkeypatch.chdir(REPOSITORY)
    tuned_on = set(paths.tuned_on(paths.OWN_TUNING / "en").read_text().split())
    # A command, or a word or two, may well recur in another conversation.
    turns = [turn for turn in tables.read_turns() if len(turn.prompt) > 60 and not turn.command]
    held_out = [turn for name in HELD_OUT for turn in practice_library(name).turns]
    seen = [turn for turn in turns if turn_key(turn) in tuned_on]
    assert len(seen) > 1000
    assert set(seen) <= set(turns_to_tune_on(turns))
    assert not [t for t in held_out if turn_key(t) in tuned_on and len(t.prompt) > 60]


def test_the_test_turns_have_no_say_in_the_fit(built_bundle, user, monkeypatch):
    def note_turns(_lane_fit, library, _params):
        offered.extend(library.turns)
        raise UnfittableError("that is all that this test needs")

    offered = []
    monkeypatch.chdir(REPOSITORY)
    monkeypatch.setattr(LaneFit, "fit", note_turns)
    monkeypatch.setattr(paths, "RULE_SUMMARY", user.project / "summary.json")
    fit_rule.run(read_params())
    assert {turn.split for turn in offered} == {"train", "validation"}
    assert not any(map(is_golden, offered))


def test_a_library_can_tune_its_own_encoder(small, monkeypatch):
    examples = {"bikes": "it clunks when I pedal", "food/bread": "it came out like a brick"}
    for way, prompt in examples.items():
        name = way.rpartition("/")[2]
        write_rows(small.ways / way / f"{name}.examples.jsonl", {"prompt": prompt})
    with small.params() as params:
        params["tune_encoder"] |= {"source": "own", "epochs": 30, "rank": 4, "strength": 1}
    shutil.rmtree(small.folder / "data/encoder")
    small.run_stage("parse")
    shutil.rmtree(small.folder / "data/interim/encoders/tuned-en")
    monkeypatch.chdir(small.folder)
    monkeypatch.setattr(tune_encoder, "FOR_TUNING", ())
    monkeypatch.setattr(tune_encoder, "contest", lambda _lane, _sizes: {"wins": True})
    tune_encoder.run(read_params(), "en")

    texts = [examples["bikes"], "repairing a bicycle"]
    stock, tuned = (OnnxEncoder(paths.encoder(lane)).encode(texts) for lane in ("en", "tuned"))
    assert tuned[0] @ tuned[1] > stock[0] @ stock[1] + 0.1


def test_a_changed_tuning_parameter_is_refused_and_not_recorded(small):
    with small.params() as params:
        params["tune_encoder"] |= {"source": "own", "epochs": 3}
    printed = small.run_stage("tune_encoder", "en", status=1)
    assert "epochs is 3, and was 2" in printed
    assert "delete that folder to train again" in printed
