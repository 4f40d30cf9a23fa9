"""From nothing to a fired way, in new venvs outside the checkout."""

import os
import shutil
import sys
import venv

import pytest
import yaml

from support.claude import Claude
from support.files import ABOUT_BAKING, write_way
from support.programs import REPOSITORY, run
from support.repository import Repository


def new_venv(folder, requirement):
    venv.create(folder, symlinks=True)
    pip = (sys.executable, "-m", "pip", "--python", folder / "bin/python", "install", "--quiet")
    run(*pip, "--no-compile", "-c", REPOSITORY / "constraints.txt", requirement)
    return os.environ | {"PATH": f"{folder / 'bin'}{os.pathsep}{os.defpath}"}


@pytest.fixture
def scratch(tmp_path):
    return tmp_path / "scratch"


def test_a_team_builds_its_own_bundle_and_a_teammate_installs_it(wheel, user, scratch):
    source = wheel.as_uri()

    def fired(environment, bundle, session):
        run("ways", "install", bundle, env=environment)
        claude = Claude(user, user.installed_command(), session)
        assert environment["PATH"].split(os.pathsep)[0] in claude.command
        claude.environment = environment
        assert claude.prompt(ABOUT_BAKING).context
        return [event["way"] for event in user.events("way_fired")]

    maintainer = new_venv(scratch / "maintainer", f"ways-runtime[pipeline] @ {source}")
    own = Repository(scratch / "own")
    own.write_small_library()
    team, data = scratch / "team", ("--ways", own.ways, "--probes", own.probes)
    run("ways-pipeline", "init", team, *data, "--from", source, env=maintainer)
    with Repository(team).params() as params:
        del params["lanes"]["multi"]
    run("dvc", "repro", cwd=team, env=maintainer)
    first = fired(maintainer, team / "data/bundle", "maintainer")
    assert first == ["food/bread"]

    workflow = yaml.safe_load((team / ".github/workflows/bundle.yml").read_text())
    published = [step.get("with", {}).get("path") for step in workflow["jobs"]["build"]["steps"]]
    archive = shutil.move(team / next(filter(None, published)), scratch)
    run("ways", "uninstall", env=maintainer)
    for gone in (team, scratch / "maintainer"):
        shutil.rmtree(gone)

    teammate = new_venv(scratch / "teammate", f"ways-runtime @ {source}")
    assert not list(scratch.glob("teammate/lib/*/site-packages/torch*"))
    assert fired(teammate, archive, "teammate") == first * 2
    assert "`[pipeline]`" in run("ways-pipeline", "init", team, env=teammate, status=1).stderr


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
