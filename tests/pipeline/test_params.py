from pathlib import Path

import pytest

from support.files import SAVED_AS, write
from support.programs import REPOSITORY
from ways_pipeline.params import read_params
from ways_runtime.bundle.manifest import LateInteraction
from ways_runtime.problems import WaysError
from ways_runtime.settings import Settings
from ways_runtime.text.excerpt import TextSizes

PARAMS = (REPOSITORY / "params.yaml").read_text()


def read(text):
    write(Path("params.yaml"), text)
    return read_params()


def test_the_shipped_numbers_are_the_references():
    params = read(SAVED_AS["BOM and CRLF"](PARAMS))
    assert (params.runtime, params.text) == (Settings(), TextSizes())
    assert (params.late_interaction, params.gate.auc_floor) == (LateInteraction(), 0.70)


def test_an_exponent_is_a_number():
    assert read(PARAMS.replace("tau: 0.08", "tau: 1e-3")).late_interaction.softmax_tau == 0.001


def test_every_bad_parameter_is_listed_with_its_line():
    text = PARAMS.replace("share_gate: 0.15", "share_gaet: 0.15")
    text = text.replace("auc_floor: 0.70", "auc_floor: 70")
    text = text.replace("near_miss_margin: 0.05", "user_ways: /")
    with pytest.raises(WaysError) as raised:
        read(text)
    for written, message in {
        "share_gaet": "unknown parameter `late_interaction.share_gaet`; did you mean `share_gate`?",
        "auc_floor": "`gate.auc_floor`: 70 is out of range",
        "user_ways": "`user_ways` is ignored",
    }.items():
        line = text[: text.index(written)].count("\n") + 1
        assert f"params.yaml:{line}: error: {message}" in str(raised.value)
