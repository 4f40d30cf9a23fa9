"""`ways-pipeline init`: a repository of a team's own, from this project's stages and parameters."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import distribution
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlparse

from ruamel.yaml import YAML

from ways_pipeline import paths
from ways_runtime.evaluation.goldens import USUAL_FLOOR
from ways_runtime.library.way import GOLDEN_NONE
from ways_runtime.problems import WaysError

_TEMPLATES = Path(__file__).parent / "templates"
_SHARED_FILES = ("dvc.yaml", "params.yaml", ".dvc/config", ".dvcignore", ".gitattributes")
STAGES = "dvc.yaml"
WORKFLOW = ".github/workflows/bundle.yml"
_REQUIREMENTS = "requirements.txt"
_VENDOR = "vendor"


def create_repository(
    folder: Path, ways: Path | None, probes: Path | None, source: str | None, *, empty: bool
) -> list[str]:
    """Returns what to tell the user."""
    if folder.exists() and any(entry.name != ".git" for entry in folder.iterdir()):
        raise WaysError(f"{folder} is not empty; name a new folder, and pass your ways with --ways")
    if ways and folder.resolve().is_relative_to(ways.resolve()):
        raise WaysError(f"{folder} is inside the ways that would be copied; name another folder")
    if source and source.endswith(".whl") and "://" not in source and not Path(source).is_file():
        raise WaysError(f"there is no wheel at {source}; give --from a wheel's path, or a URL")

    folder.mkdir(parents=True, exist_ok=True)
    _run(["git", "init", "--quiet"], folder)
    _run([sys.executable, "-I", "-m", "dvc", "init", "--quiet"], folder)
    own_ways = empty or ways is not None
    borrows_curve = own_ways and not probes
    write_pipeline(folder, own_ways=own_ways, borrows_curve=borrows_curve)
    _copy_data(folder, ways, probes, own_ways=own_ways)
    notes = [*_write_requirements(folder, source or _own_source())]
    _run(["git", "add", "--all"], folder)
    borrowed = "tuned encoder and fitted rule"
    if borrows_curve:
        borrowed = "calibration curve, tuned encoder and fitted rule"
    first = "`ways new ID` and " if empty else ""
    return [
        f"Made {folder}. Run {first}`dvc repro` there, then `ways install data/bundle`.",
        f"It borrows the starter's {borrowed}; {paths.PARAMS} says how to make your own.",
        *notes,
    ]


def write_pipeline(folder: Path, *, own_ways: bool, borrows_curve: bool) -> None:
    """This project's stages and parameters, made to suit a team's repository, and its templates."""
    for name in _SHARED_FILES:
        _copy_file(paths.starter() / name, folder / name)
    with editing(folder / paths.PARAMS) as params:
        params["tune_encoder"]["source"] = "borrow"
        params["fit_rule"]["borrow"] = params["fit_sections"]["borrow"] = True
        # They concern the reference rule alone, and are the slowest part of a run after an edit.
        params["evaluate"].update({gate: [] for gate in params["evaluate"]})
        params["calibrate"]["borrow"] = borrows_curve
        if own_ways:
            # These floors were set from the starter's own turns.
            params["gate"]["way_floor"] = USUAL_FLOOR
            params["gate"]["floors"].clear()
            params["gate"]["floors_by_kind"].clear()
    with editing(folder / STAGES) as pipeline:
        # There, the code is an installed package, for which the requirements file stands in.
        pipeline["stages"]["code"]["deps"] = [_REQUIREMENTS]
    templates = {"README.md": "README.md", "gitignore": ".gitignore", "workflow.yml": WORKFLOW}
    for template, name in templates.items():
        _copy_file(_TEMPLATES / template, folder / name)


@contextmanager
def editing(path: Path) -> Iterator[Any]:
    """A YAML file's content, which is written back afterwards with its comments and order."""
    yaml = YAML()
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.preserve_quotes, yaml.width = True, 120
    content = yaml.load(path)
    yield content
    yaml.dump(content, path)


def _copy_data(folder: Path, ways: Path | None, probes: Path | None, *, own_ways: bool) -> None:
    """The starter's probes and turns name the starter's ways, so they come only with those."""
    if not own_ways:
        _copy_tree(paths.starter() / paths.WAYS, folder / paths.WAYS)
        _copy_tree(paths.starter() / paths.PROBES, folder / paths.PROBES)
    elif ways:
        _copy_tree(ways, folder / paths.WAYS)
    else:
        _copy_file(_TEMPLATES / GOLDEN_NONE, folder / paths.WAYS / GOLDEN_NONE)
    if own_ways or probes:
        _copy_file(probes or _TEMPLATES / "probes.jsonl", folder / paths.CALIBRATION_PROBES)


def _copy_tree(source: Path, target: Path) -> None:
    ignored = shutil.ignore_patterns(".git", "node_modules", "__pycache__")
    shutil.copytree(source, target, ignore=ignored, ignore_dangling_symlinks=True)
    # The copy is for editing, even if the original is read-only.
    for path in (target, *target.rglob("*")):
        path.chmod(path.stat().st_mode | 0o200)


def _copy_file(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)


def _write_requirements(folder: Path, source: str) -> Iterator[str]:
    """A wheel on this machine is copied in, since CI could not reach it."""
    url = urlparse(source)
    local = Path(unquote(url.path) if url.scheme == "file" else source)
    if local.suffix == ".whl" and local.is_file():
        _copy_file(local, folder / _VENDOR / local.name)
        line = f"./{_VENDOR}/{local.name}[pipeline]"
    elif source:
        source = _as_pip_url(source)
        line = f"ways-runtime[pipeline] @ {source}"
        if source.startswith(("file:", "git+file:")):
            yield f"CI cannot reach {source}. Put a URL that it can reach in {_REQUIREMENTS}."
    else:
        line = "# ways-runtime[pipeline] @ git+https://HOST/PATH/ways-runtime.git"
        yield f"Name the URL that CI installs ways-runtime from in {_REQUIREMENTS}."
    header = "# Changing the version here reruns every stage whose code has changed."
    (folder / _REQUIREMENTS).write_text(f"{header}\n{line}\n")


def _as_pip_url(source: str) -> str:
    if os.path.isdir(source):
        return Path(source).resolve().as_uri()
    found = re.fullmatch(r"(\w+@[\w.-]+):(.+)", source)
    if found:
        return f"git+ssh://{found[1]}/{found[2]}"
    is_archive = urlparse(source).path.endswith((".whl", ".zip", ".tar.gz"))
    if is_archive or source.startswith("git+"):
        url = source
    else:
        url = f"git+{source}"
    # The pip that comes with Python 3.11 refuses a git URL with no host.
    return url.replace("git+file:///", "git+file://localhost/", 1)


def _own_source() -> str:
    """Where pip says that this copy came from."""
    origin = json.loads(distribution("ways-runtime").read_text("direct_url.json") or "{}")
    version_control = origin.get("vcs_info")
    if version_control:
        return f"git+{origin['url']}@{version_control['commit_id']}"
    url = str(origin.get("url", ""))
    if "dir_info" in origin:
        return unquote(urlparse(url).path)
    return url


def _run(command: list[str], folder: Path) -> None:
    environment = {**os.environ, "DVC_NO_ANALYTICS": "1"}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise WaysError(f"`{' '.join(command)}` failed in {folder}: {done.stderr.strip()}")
