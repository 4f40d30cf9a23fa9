"""Running the project's commands: in a process of their own only where that is the point."""

import ctypes
import json
import os
import subprocess
import sys
import sysconfig
import time
import venv
from contextlib import chdir
from pathlib import Path

from click.testing import CliRunner

from support.files import write
from ways_runtime.cli.main import main as ways_command

REPOSITORY = Path(__file__).parents[2]


def run(*command, status=0, **options):
    done = subprocess.run(
        list(map(str, command)), capture_output=True, encoding="utf-8", check=False, **options
    )
    done.output = done.stdout + done.stderr
    assert done.returncode == status, done.output[-4000:]
    assert "Traceback" not in done.stderr, done.stderr[-4000:]
    return done


def git(*arguments, **options):
    author = ("-c", "user.name=test", "-c", "user.email=test@example.com")
    return run("git", *author, *arguments, **options).stdout.strip()


def obeying_permissions():
    """For `preexec_fn`. Root, as which CI may run, gives up its right to write anywhere."""
    if os.geteuid() == 0:
        drop_capability, override_permissions = 24, 1
        ctypes.CDLL(None).prctl(drop_capability, override_permissions, 0, 0, 0)


def in_process(program, *arguments, status=0, cwd=".", **options):
    """As `run`, but in this process, which has the encoders loaded already."""
    with chdir(cwd):
        result = CliRunner().invoke(
            program, list(map(str, arguments)), catch_exceptions=False, **options
        )
    assert result.exit_code == status, result.output[-4000:]
    return result


def ways(*arguments, **options):
    return in_process(ways_command, *arguments, **options)


def ways_json(*arguments, **options):
    return json.loads(ways(*arguments, "--json", **options).stdout)


def ways_in_a_venv(folder, *arguments):
    """From a new venv that borrows this one's packages, so that a test can delete it."""
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib"))
    write(
        folder / packages.relative_to(sys.prefix) / "outer.pth",
        f"import site; site.addsitedir({str(packages)!r})",
    )
    program = "from ways_runtime.cli.main import main; main()"
    return run(folder / "bin/python", "-c", program, *arguments)


def eventually(condition, seconds=30):
    """Wait for another process. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result
