import json

from support.programs import REPOSITORY, run
from ways_pipeline import paths, tables
from ways_pipeline.params import read_params
from ways_pipeline.stages import fit_rule
from ways_runtime.bundle.bundle import Bundle


def test_the_rule_is_plain_numbers_and_names_no_way(built_bundle):
    stored = (built_bundle / "fire-rule.json").read_text()
    assert json.loads(stored).keys() == {"en", "multi"}
    assert not any(f'"{way.id}"' in stored for way in Bundle(built_bundle).tree.ways)


def test_the_test_turns_have_no_say_in_the_fit(built_bundle, user, monkeypatch):
    monkeypatch.chdir(REPOSITORY)
    params, turns = read_params(), tables.read_turns()
    monkeypatch.chdir(user.project)
    paths.INTERIM.mkdir(parents=True)
    for shared in (paths.CANDIDATE, paths.ENCODERS):
        shared.symlink_to(REPOSITORY / shared)
    run("cp", "-R", REPOSITORY / paths.VECTOR_CACHE.parent, paths.VECTOR_CACHE.parent)
    tables.write_turns([turn for turn in turns if turn.split != "test"])
    fit_rule.run(params)
    assert (paths.RULE / "fire-rule.json").read_text() == (
        built_bundle / "fire-rule.json"
    ).read_text()
