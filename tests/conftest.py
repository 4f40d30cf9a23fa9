import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from support.claude import Claude
from support.programs import REPOSITORY, run
from support.user import User
from ways_runtime.bundle.starter import STARTER
from ways_runtime.hooks import processes
from ways_runtime.install.choices import Choices
from ways_runtime.install.completion import complete
from ways_runtime.install.sources import checked_bundle
from ways_runtime.places import Places
from ways_runtime.project import Project
from ways_runtime.store import conversation
from ways_runtime.workspace import open_workspace

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=150
)
settings.load_profile("seeded")

_SHARED = os.environ.get("WAYS_SHARED")
# DVC runs each stage with the caller's PATH.
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if {"built_bundle", "wheel"} & set(item.fixturenames):
            item.add_marker("built")
        if "real_clients" in item.fixturenames:
            item.add_marker("clients")


@pytest.fixture(autouse=True)
def user(request, tmp_path, monkeypatch):
    """Every test is a new user, in an empty project, who leaves no resident behind."""
    for name in [name for name in os.environ if name.startswith(("WAYS_", "CLAUDE_"))]:
        monkeypatch.delenv(name)
    user = User(tmp_path / "home", tmp_path / "claude", tmp_path / "project")
    user.starts_processes = bool(request.node.get_closest_marker("processes"))
    for folder in (user.home, user.project):
        folder.mkdir()
    monkeypatch.setenv("WAYS_HOME", str(user.home))
    for name, folder in user.client_folders.items():
        monkeypatch.setenv(name, folder)
    monkeypatch.chdir(user.project)
    yield user
    processes.stop_all()
    conversation._unrecorded.clear()


@pytest.fixture
def own_home(bundle, user, monkeypatch):
    """Keeps the skills of whoever runs the tests out of them."""
    monkeypatch.setenv("HOME", str(user.account))
    return user.account


@pytest.fixture(scope="session")
def built_bundle():
    """Both lanes, as the pipeline built them."""
    if not (REPOSITORY / "data/bundle").is_dir():
        pytest.fail("there is no data/bundle; run `make repro`, or `make test`, which does")
    yield from _kept_open(REPOSITORY / "data/bundle")


@pytest.fixture(scope="session")
def carried_bundle(tmp_path_factory):
    """The English lane of the bundle that the package carries, which needs no pipeline."""
    folder = tmp_path_factory.mktemp("carried")
    with checked_bundle(STARTER) as thin:
        complete(thin, folder, Choices({}, localized=False, notes=[]), None, print)
    yield from _kept_open(folder)


def _kept_open(folder):
    """While this workspace lives, every other shares its loaded encoders and vectors."""
    workspace = open_workspace(
        Places.of({"WAYS_HOME": str(folder / "none")}), Project(folder, folder), folder
    )
    workspace.scanner.readiness()
    yield folder


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run("uv", "build", "--wheel", "--python", sys.executable, "--out-dir", folder, REPOSITORY)
    return next(folder.glob("*.whl"))


@pytest.fixture
def bundle(request, user, monkeypatch):
    """A test that asks for `built_bundle` as well gets that one."""
    name = "built_bundle" if "built_bundle" in request.fixturenames else "carried_bundle"
    folder = request.getfixturevalue(name)
    monkeypatch.setenv("WAYS_BUNDLE", str(folder))
    return folder


@pytest.fixture
def claude(bundle, user):
    """A conversation in which only the test's own ways, under `t/`, are switched on."""
    user.configure()
    user.write_way("", "", file="core.md")
    return Claude(user)


@pytest.fixture(scope="session")
def real():
    """A library that this project did not write, with its worked examples."""
    if not _SHARED:
        pytest.skip("set WAYS_SHARED to a folder whose `real` holds agent-ways' library")
    return Path(_SHARED, "real")
