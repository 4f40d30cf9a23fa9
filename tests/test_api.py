import json
import sys

import pytest

from support.files import ABOUT_BAKING, BAKING, copy_bundle, write_rows, write_way
from support.programs import run, ways, ways_json
from ways_runtime import Matcher, WaysError
from ways_runtime.bundle.manifest import Manifest

PROMPT = "This test is flaky on CI. Then add an index for the slow orders query."


def test_the_api_decides_as_the_command_does(bundle):
    decision = Matcher().match(PROMPT)
    assert "code/testing/flaky" in decision.fired
    assert decision.as_json() == ways_json("match", PROMPT)


def test_it_takes_ways_and_settings_and_lists_broken_ways(built_bundle, tmp_path):
    write_way(tmp_path / "ways", "bread", BAKING)
    write_way(tmp_path / "ways", "broken", "pattern: (")
    matcher = Matcher(built_bundle, ways=tmp_path / "ways", settings={"fire_rule": "fitted"})
    decision = matcher.match(ABOUT_BAKING)
    assert (decision.tier, decision.fired) == ("fitted", ["bread"])
    assert "broken.md:2" in matcher.problems[0]


def test_the_only_way_of_a_library_does_not_win_by_default(built_bundle, tmp_path):
    write_way(tmp_path / "ways", "bread", BAKING)
    matcher = Matcher(built_bundle, ways=tmp_path / "ways", settings={"fire_rule": "fitted"})
    assert matcher.match(PROMPT).fired == []
    assert matcher.match("yes, do that", response=PROMPT).fired == []


def test_a_missing_bundle_or_a_bad_setting_raises(built_bundle):
    with pytest.raises(WaysError, match="dvc repro"):
        Matcher()
    with pytest.raises(WaysError, match="did you mean `fire_rule`"):
        Matcher(built_bundle, settings={"fire_rul": "fitted"})


@pytest.mark.processes
def test_the_runtime_loads_nothing_from_the_pipeline_extra(bundle):
    program = "import sys, ways_runtime as w; w.Matcher().match('hello'); print(*sys.modules)"
    loaded = set(run(sys.executable, "-c", program).stdout.split())
    assert "onnxruntime" in loaded
    assert not loaded & {"torch", "pandas", "sklearn", "dvc", "pyarrow", "ways_pipeline"}


def test_a_rule_for_other_features_gives_way_to_the_packages(bundle, tmp_path, monkeypatch):
    folder = copy_bundle(bundle, tmp_path / "other")
    rules = json.loads((folder / "fire-rule.json").read_text())
    rules["tuned"]["prompts"]["weights"]["phase_of_the_moon"] = 1.0
    (folder / "fire-rule.json").write_text(json.dumps(rules))
    Manifest.read(folder).write(folder)
    assert Matcher(folder).match(PROMPT).fired == Matcher(bundle).match(PROMPT).fired
    monkeypatch.setenv("WAYS_BUNDLE", str(folder))
    assert "`dvc repro` would fit a new one" in ways("status").stdout


def test_among_ways_about_one_product_a_prompt_must_come_closer(bundle, tmp_path):
    parts = ("login", "map", "wallet", "inbox", "camera", "calendar", "language", "printer")
    for part in (*parts, "rating", "coupons"):
        frontmatter = f"description: the parcel app's {part} screen\nvocabulary: {part}"
        write_way(tmp_path / "ways", part, frontmatter)
        write_rows(
            tmp_path / "ways" / part / f"{part}.examples.jsonl",
            {"prompt": f"the parcel app's {part} screen does not open"},
            {"prompt": f"how do I use the {part} in the parcel app"},
            {"prompt": f"where is the {part} in the parcel app"},
        )
    matcher = Matcher(ways=tmp_path / "ways")
    assert matcher.match("the wallet in the parcel app does not open").fired == ["wallet"]
    assert matcher.match("print a label").fired == ["printer"]
    for about_none in ("my parcel is late", "how much does the parcel app cost"):
        assert matcher.match(about_none).fired == []
