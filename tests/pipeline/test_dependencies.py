"""DVC reruns a stage for a change to any module that it imports, and to no other."""

import shutil
import sys

import grimp
import pytest
import yaml

from support.programs import REPOSITORY, run
from ways_pipeline.stages.code import modules_of

STAGES = yaml.safe_load((REPOSITORY / "dvc.yaml").read_text())["stages"]


@pytest.fixture(scope="module")
def graph():
    return grimp.build_graph("ways_runtime", "ways_pipeline", cache_dir=None)


@pytest.mark.parametrize("name", sorted(STAGES.keys() - {"code"}))
def test_a_stage_depends_on_all_the_code_that_it_imports(name, graph):
    stage = STAGES[name].get("do", STAGES[name])
    module = stage["cmd"].split()[2]
    assert f"data/interim/code/{module}" in stage["deps"]
    imported = graph.find_upstream_modules(f"ways_pipeline.stages.{module}")
    missing = imported - modules_of(f"ways_pipeline.stages.{module}")
    assert not [name for name in missing if not graph.find_children(name)]


@pytest.mark.processes
@pytest.mark.parametrize(
    ("edited", "rerun"),
    [("library/lint.py", {"parse"}), ("matching/fitted.py", {"fit_rule", "evaluate"})],
)
def test_an_edit_changes_the_lists_of_the_stages_that_use_it(user, edited, rerun):
    def lists():
        program = "from ways_pipeline.cli import main; main(['stage', 'code'])"
        run(sys.executable, "-c", program, cwd=user.project)
        return {path.name: path.read_text() for path in user.project.glob("data/interim/code/*")}

    shutil.copytree(REPOSITORY / "src/ways_runtime", user.project / "ways_runtime")
    shutil.copy(REPOSITORY / "params.yaml", user.project)
    before = lists()
    with (user.project / "ways_runtime" / edited).open("a") as file:
        file.write("# Reworded.\n")
    changed = {name for name, listed in lists().items() if listed != before[name]}
    assert rerun <= changed
    assert not changed & {"encoder", "embed", "ship"}
