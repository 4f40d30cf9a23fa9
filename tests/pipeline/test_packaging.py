"""From nothing to a fired way, in new venvs outside the checkout."""

import os
import re

import yaml

from support.files import write_way
from support.programs import REPOSITORY, run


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
    assert "SeatHold.acquire" in printed.splitlines()[-1]
    assert (user.project / "shop-ways/data/ways-bundle.tar.gz").stat().st_size < 6_000_000
    assert not list(user.project.glob("teammate/lib/*/site-packages/torch*"))
    refused = run(user.project / "teammate/bin/ways-pipeline", "init", "x", status=1)
    assert "`[pipeline]`" in refused.stderr


def test_init_copies_the_starter_and_this_projects_own_stages(built_bundle, tmp_path):
    run("ways-pipeline", "init", tmp_path / "new", "--from", "https://example.com/ways.git")
    ours, theirs = (
        yaml.safe_load((folder / "dvc.yaml").read_text())["stages"]
        for folder in (REPOSITORY, tmp_path / "new")
    )
    assert list(theirs) == list(ours)
    assert theirs["parse"]["deps"] == ["data/ways", "data/probes", "requirements.txt"]
    params = yaml.safe_load((tmp_path / "new/params.yaml").read_text())
    assert params["runtime"]["fire_rule"] == "fitted"
    requirements = (tmp_path / "new/requirements.txt").read_text()
    assert "ways-runtime[pipeline] @ git+https://example.com/ways.git" in requirements
    run("dvc", "repro", "parse", cwd=tmp_path / "new")
    parsed = "data/interim/probes.parquet"
    assert (tmp_path / "new" / parsed).read_bytes() == (REPOSITORY / parsed).read_bytes()


def test_init_never_writes_over_a_folder_in_use(user):
    way = write_way(user.project, "mine", "pattern: x")
    assert "is not empty" in run("ways-pipeline", "init", user.project, status=1).stderr
    assert list(user.project.iterdir()) == [way.parent]
