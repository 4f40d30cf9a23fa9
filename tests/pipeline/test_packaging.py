"""From nothing to a fired way, in new venvs outside the checkout."""

import os
import re

import pytest
import yaml

from support.files import write, write_way
from support.programs import REPOSITORY, in_process, run, ways
from support.released import FIXTURES
from ways_pipeline.cli import main as ways_pipeline
from ways_pipeline.params import read_params
from ways_pipeline.scaffold import WORKFLOW


def test_the_tutorial_works_as_written(wheel, user):
    tutorial = (REPOSITORY / "docs/tutorial.md").read_text()
    script = "".join(re.findall(r"```sh\n(.*?)```", tutorial, re.DOTALL))
    environment = os.environ | {
        "SOURCE": wheel.as_uri(),
        "PIP_CONSTRAINT": str(REPOSITORY / "constraints.txt"),
        "PIP_NO_COMPILE": "0",  # To pip, this means --no-compile.
        "PIP_QUIET": "1",
        **dict.fromkeys(("GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME"), "test"),
        **dict.fromkeys(("GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL"), "test@example.com"),
    }
    printed = run("bash", "-e", "-c", script, env=environment).stdout
    assert "FAIL: shop/holds" in printed
    assert "it is borrowed from the starter" in printed
    assert "Fired: documents/docs/testing.md#seat-maps" in printed
    assert '"systemMessage": "ways: added shop/holds' in printed
    assert "Refund through the ledger" in printed.splitlines()[-1]
    assert (user.project / "shop-ways/data/ways-bundle.tar.gz").stat().st_size < 10_000_000
    assert not list(user.project.glob("lead/lib/*/site-packages/torch*"))
    refused = run(user.project / "lead/bin/ways-pipeline", "init", "x", status=1)
    assert "`[pipeline]`" in refused.stderr


def test_init_copies_the_starter_and_this_projects_own_stages(built_bundle, tmp_path):
    run("ways-pipeline", "init", tmp_path / "new", "--from", "https://example.com/ways.git")
    ours, theirs = (
        yaml.safe_load((folder / "dvc.yaml").read_text())["stages"]
        for folder in (REPOSITORY, tmp_path / "new")
    )
    assert list(theirs) == list(ours)
    assert theirs["code"]["deps"] == ["requirements.txt"]
    assert theirs["parse"] == ours["parse"]
    requirements = (tmp_path / "new/requirements.txt").read_text()
    assert "ways-runtime[pipeline] @ git+https://example.com/ways.git" in requirements
    assert (
        "It passes"
        in ways("check", cwd=tmp_path / "new", env={"WAYS_BUNDLE": str(built_bundle)}).stdout
    )
    run("dvc", "repro", "parse", cwd=tmp_path / "new")
    parsed = "data/interim/probes.parquet"
    assert (tmp_path / "new" / parsed).read_bytes() == (REPOSITORY / parsed).read_bytes()


def test_init_never_writes_over_a_folder_in_use(user):
    way = write_way(user.project, "mine", "pattern: x")
    assert "is not empty" in run("ways-pipeline", "init", user.project, status=1).stderr
    assert list(user.project.iterdir()) == [way.parent]


@pytest.mark.parametrize("release", ["1", "2"])
def test_upgrade_keeps_a_teams_values_comments_and_stages(user, release):
    def content(name):
        return yaml.safe_load((user.project / name).read_text())

    params = (FIXTURES / f"params-{release}.yaml").read_text()
    write(user.project / "params.yaml", params.replace("floor: 0.70", "floor: 0.80 # Agreed."))
    stages = {"parse": {"cmd": "ways-pipeline stage parse"}, "notify": {"cmd": "./notify.sh"}}
    write(user.project / "dvc.yaml", yaml.safe_dump({"stages": stages}))
    jobs = {"build": {"runs-on": "ours", "steps": []}, "deploy": {"steps": [{"run": "deploy"}]}}
    write(user.project / WORKFLOW, yaml.safe_dump({"jobs": jobs}))
    write_way(user.project / "data/ways", "mine", "pattern: x")

    assert "kept yours as dvc.yaml.before-upgrade" in in_process(ways_pipeline, "upgrade").stdout
    assert read_params().gate.auc_floor == 0.80
    assert "# Agreed." in (user.project / "params.yaml").read_text()
    assert content("params.yaml")["lanes"] == yaml.safe_load(params)["lanes"]
    ours = yaml.safe_load((REPOSITORY / "dvc.yaml").read_text())["stages"]
    assert list(content("dvc.yaml")["stages"]) == [*ours, "notify"]
    upgraded = content(WORKFLOW)["jobs"]
    assert (upgraded["build"]["runs-on"], upgraded["deploy"]) == ("ours", jobs["deploy"])
    assert "dvc repro" in [step.get("run") for step in upgraded["build"]["steps"]]
    assert "Upgraded" not in in_process(ways_pipeline, "upgrade").stdout
