"""DVC reruns a stage only for a change to what dvc.yaml lists."""

import pytest
import yaml

from support.imports import code_of_stage
from support.programs import REPOSITORY

STAGES = yaml.safe_load((REPOSITORY / "dvc.yaml").read_text())["stages"]


@pytest.mark.parametrize("name", STAGES)
def test_a_stage_lists_all_the_code_that_it_imports(name):
    stage = STAGES[name].get("do", STAGES[name])
    code = code_of_stage(stage["cmd"].split()[2])
    missing = [path for path in code if not any(map(path.is_relative_to, stage["deps"]))]
    assert not missing
