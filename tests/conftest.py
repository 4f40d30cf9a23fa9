import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from support.claude import Claude
from support.programs import REPOSITORY, run
from support.user import User
from ways_runtime.hooks import residents

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=150
)
settings.load_profile("seeded")

_SHARED = os.environ.get("WAYS_SHARED")
# DVC runs each stage with the caller's PATH.
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


@pytest.fixture(autouse=True)
def user(tmp_path, monkeypatch):
    """Every test is a new user, in an empty project, who leaves no resident behind."""
    for name in [name for name in os.environ if name.startswith(("WAYS_", "CLAUDE_"))]:
        monkeypatch.delenv(name)
    user = User(tmp_path / "home", tmp_path / "claude", tmp_path / "project")
    for folder in (user.home, user.project):
        folder.mkdir()
    monkeypatch.setenv("WAYS_HOME", str(user.home))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(user.claude))
    monkeypatch.chdir(user.project)
    yield user
    residents.stop_all()


@pytest.fixture(scope="session")
def built_bundle():
    """The starter's bundle, from the real pipeline. That is quick once it is up to date."""
    run("dvc", "repro", cwd=REPOSITORY)
    return REPOSITORY / "data" / "bundle"


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run("uv", "build", "--wheel", "--python", sys.executable, "--out-dir", folder, REPOSITORY)
    return next(folder.glob("*.whl"))


@pytest.fixture
def bundle(built_bundle, user, monkeypatch):
    monkeypatch.setenv("WAYS_BUNDLE", str(built_bundle))
    return built_bundle


@pytest.fixture
def claude(bundle, user):
    """A conversation in which only the test's own ways, under `t/`, are switched on."""
    user.configure()
    user.write_way("", "", file="core.md")
    return Claude(user)


@pytest.fixture(scope="session")
def real():
    """A library that this project did not write, with its probes and worked examples."""
    if not _SHARED:
        pytest.skip("WAYS_SHARED does not name the folder that holds the real library")
    return Path(_SHARED, "real")
