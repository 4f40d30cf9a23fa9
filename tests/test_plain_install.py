"""The two commands of the README, in new venvs outside the checkout, with no constraints."""

import os
import sys

import pytest

from support.claude import Claude
from support.files import write
from support.programs import REPOSITORY, eventually, run
from ways_runtime.hooks import processes

FLAKY = "the checkout test passes and fails at random on CI"


def installed(folder, *requirement):
    """The environment of a user who has only this venv."""
    run("uv", "venv", "--python", sys.executable, folder)
    run("uv", "pip", "install", "--python", folder, *requirement)
    return os.environ | {"PATH": f"{folder / 'bin'}{os.pathsep}{os.defpath}"}


def lowest_dependencies(folder):
    """Only a project's own dependencies are direct, so they are resolved from its file."""
    pins = folder / "lowest.txt"
    options = ("--resolution", "lowest-direct", "--python", sys.executable, "--output-file", pins)
    run("uv", "pip", "compile", REPOSITORY / "pyproject.toml", *options)
    assert "tokenizers==0.21.0" in pins.read_text()
    return pins


@pytest.mark.parametrize("source", ["newest", "lowest", "git"])
def test_two_commands_give_a_hook_that_fires_by_meaning(source, wheel, user, tmp_path):
    requirement = [f"git+file://{REPOSITORY}" if source == "git" else wheel]
    if source == "lowest":
        requirement += ["--constraint", lowest_dependencies(tmp_path)]
    environment = installed(tmp_path / "venv", *requirement)
    run("ways", "install", env=environment)
    run("ways", "status", env=environment)

    claude = Claude(user, user.installed_command())
    assert str(tmp_path / "venv") in claude.command
    assert "# Flaky tests" in claude.prompt(FLAKY).context
    assert all(event["trigger_channel"] != "keyword" for event in user.events("way_fired"))


def test_a_resident_gives_way_to_newer_code(wheel, user, tmp_path):
    run("ways", "install", env=installed(tmp_path / "venv", wheel, "--link-mode", "copy"))
    claude = Claude(user, user.installed_command())
    claude.prompt("hello")
    old = processes.running()
    module = next(tmp_path.glob("venv/lib/*/site-packages/ways_runtime/limits.py"))
    write(module.with_suffix(".new"), f"{module.read_text()}# The next release.\n").replace(module)
    assert "# Flaky tests" in claude.prompt(FLAKY).context
    claude.prompt("hello again")
    assert eventually(processes.running) != old


def test_the_wheel_and_each_file_in_git_are_small(wheel):
    assert wheel.stat().st_size < 15_000_000
    tracked = run("git", "ls-files", "-z", cwd=REPOSITORY).stdout.split("\0")
    assert max((REPOSITORY / name).stat().st_size for name in tracked) < 10_000_000
