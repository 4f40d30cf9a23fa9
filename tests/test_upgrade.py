"""From the last release to this commit, with pip and a git URL, as a user upgrades."""

import os
import shutil
import sys

from packaging.version import Version

from support.claude import Claude
from support.files import write
from support.programs import REPOSITORY, git, run
from ways_runtime.bundle.manifest import Manifest

RELEASED = "9d19f45"
RECORD_THE_HASHES = """
import pathlib, sys
from ways_runtime.bundle.manifest import Manifest
Manifest.read(pathlib.Path(sys.argv[1])).write(pathlib.Path(sys.argv[1]))
"""
FLAKY = "the checkout test passes and fails at random on CI"


def version_in(clone):
    program = "import runpy; print(runpy.run_path('.ci/version.py')['version']())"
    return Version(run(sys.executable, "-c", program, cwd=clone).stdout)


def test_each_commit_is_newer_than_the_last_with_or_without_tags(tmp_path):
    clone = tmp_path / "clone"
    shutil.copytree(REPOSITORY / ".ci", clone / ".ci")
    versions = [Version("0.1.0"), version_in(clone)]
    git("init", cwd=clone)
    git("add", "--all", cwd=clone)
    for tag in ("v0.1.0", "", "anything"):
        git("commit", "--allow-empty", "--message", "More", cwd=clone)
        if tag:
            git("tag", tag, cwd=clone)
        versions.append(version_in(clone))
    assert versions == sorted(set(versions))


def test_the_wheel_has_that_version(wheel):
    assert Version(wheel.name.split("-")[1]) == version_in(REPOSITORY)


def test_an_upgraded_home_has_the_safe_command_its_bundle_and_its_history(
    built_bundle, user, tmp_path
):
    origin, venv = tmp_path / "origin", tmp_path / "venv"
    git("clone", "--quiet", REPOSITORY, origin)
    git("checkout", "--quiet", "-B", "main", RELEASED, cwd=origin)
    requirement = f"ways-runtime @ git+file://localhost{origin}"
    run("uv", "venv", "--seed", "--python", sys.executable, venv)
    run("uv", "pip", "install", "--python", venv, "--link-mode", "copy", requirement)
    environment = os.environ | {"PATH": f"{venv / 'bin'}{os.pathsep}{os.defpath}"}
    shutil.unpack_archive(origin / "src/ways_runtime/install/starter.tar.gz", tmp_path)
    write(tmp_path / "bundle/ways/NOTES.txt", "This makes it a team's own.")
    run(venv / "bin/python", "-c", RECORD_THE_HASHES, tmp_path / "bundle")
    teams = Manifest.read(tmp_path / "bundle").id
    run("ways", "install", tmp_path / "bundle", env=environment)
    unsafe = user.installed_command()
    assert "# Flaky tests" in Claude(user, unsafe, "before").prompt(FLAKY).context

    git("reset", "--quiet", "--hard", git("rev-parse", "HEAD", cwd=REPOSITORY), cwd=origin)
    run("pip", "install", "--quiet", "--no-compile", "-U", requirement, env=environment)

    assert "up to date" in Claude(user, unsafe, "first").start().notice
    wrapped = f"{user.installed_command()} <<'EOF'\n`touch ran`\nEOF"
    run("sh", "-c", wrapped, input="")
    assert not (user.project / "ran").exists()
    assert "# Flaky tests" in Claude(user, user.installed_command(), "after").prompt(FLAKY).context
    assert user.events("way_fired")[-1]["trigger_channel"].startswith("semantic:")
    assert teams in run("ways", "status", env=environment).stdout
    assert FLAKY in run("ways", "introspect", "dump", "--session", "before", env=environment).stdout
