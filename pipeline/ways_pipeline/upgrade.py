"""`ways-pipeline upgrade`: a team's repository, brought up to what `init` would make today.

What the team chose stays: its parameters' values, its own stages and plots, and its own jobs.
"""

import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from ways_pipeline import paths
from ways_pipeline.json_files import read_json, write_json
from ways_pipeline.scaffold import STAGES, WORKFLOW, editing, write_pipeline
from ways_runtime import repository
from ways_runtime.bundle.recipe import DIFFERENCE
from ways_runtime.embedding.encoder import ENGLISH
from ways_runtime.files import read_yaml
from ways_runtime.problems import Problems, WaysError

# Which keys these have is the team's choice.
_OPEN_MAPS = ("lanes", "runtime", "gate.floors", "gate.floors_by_kind", "gate.section_floors")


def upgrade_repository() -> Iterator[str]:
    """Yields what to tell the user."""
    if not (repository.is_here() and Path(STAGES).is_file()):
        raise WaysError("this is not a library's repository; run it in the folder that `init` made")
    upgrades = {paths.PARAMS: _params, Path(STAGES): _stages, Path(WORKFLOW): _workflow}
    present, problems = list(filter(Path.is_file, upgrades)), Problems()
    for path in present:
        read_yaml(path, problems)
    problems.raise_errors()
    with tempfile.TemporaryDirectory() as scratch:
        fresh = Path(scratch)
        write_pipeline(fresh, own_ways=True, borrows_curve=False)
        for path in present:
            draft = Path(shutil.copy(path, fresh / "draft"))
            notes = list(upgrades[path](draft, fresh / path))
            if _content(draft) != _content(path):
                yield f"Upgraded {path}{_kept_aside(path)}."
                yield from (f"  {note}" for note in notes)
                shutil.copyfile(draft, path)
    yield from _tuning_record()
    yield "It is up to date. Name this release in requirements.txt, run `dvc repro`, and commit."


def _tuning_record() -> Iterator[str]:
    """A tuned encoder lies in its lane's folder, and its turns are listed apart."""
    path, folder = paths.tuning_summary(paths.OWN_TUNING), paths.OWN_TUNING / ENGLISH
    if path.exists():
        summary = read_json(path)
        folder.mkdir(exist_ok=True)
        paths.tuned_on(folder).write_text("".join(f"{key}\n" for key in summary.pop("tuned_on")))
        write_json(paths.tuning_summary(folder), summary)
        (paths.OWN_TUNING / DIFFERENCE).rename(folder / DIFFERENCE)
        path.unlink()
        yield f"Moved your tuned encoder to {folder}."


def _params(draft: Path, fresh: Path) -> Iterator[str]:
    # A whole new section is copied as text, so that its comments come along.
    theirs = _content(draft)
    for block in fresh.read_text().split("\n\n"):
        section = re.search(r"^(\w+):", block, re.MULTILINE)
        if section and section[1] not in theirs:
            draft.write_text(f"{draft.read_text().rstrip()}\n\n{block.strip()}\n")
            yield f"added `{section[1]}`"
    with editing(draft) as params:
        for section_name, keys in _content(fresh).items():
            yield from _match_keys(params[section_name], keys, section_name)


def _match_keys(theirs: Any, ours: Any, path: str) -> Iterator[str]:
    if path in _OPEN_MAPS or not (isinstance(theirs, dict) and isinstance(ours, dict)):
        return
    for key in [key for key in theirs if key not in ours]:
        yield f"removed `{path}.{key}: {theirs.pop(key)}`, which this release does not read"
    for key, value in ours.items():
        if key not in theirs:
            theirs[key] = value
            yield f"added `{path}.{key}: {value}`"
        yield from _match_keys(theirs[key], value, f"{path}.{key}")


def _stages(draft: Path, fresh: Path) -> Iterator[str]:
    theirs = _content(draft)
    shutil.copyfile(fresh, draft)
    with editing(draft) as pipeline:
        for name, stage in theirs.pop("stages").items():
            if not str(stage.get("do", stage).get("cmd")).startswith("ways-pipeline stage "):
                pipeline["stages"][name] = stage
                yield f"kept your stage `{name}`"
        ours = {name for plot in pipeline["plots"] for name in plot}
        plots = theirs.pop("plots", ())
        pipeline["plots"] += [plot for plot in plots if isinstance(plot, str) or not ours & {*plot}]
        pipeline.update(theirs)


def _workflow(draft: Path, fresh: Path) -> Iterator[str]:
    with editing(draft) as workflow:
        for name, job in YAML().load(fresh)["jobs"].items():
            if name in workflow.get("jobs", ()):
                workflow["jobs"][name]["steps"] = job["steps"]
                yield f"replaced the steps of the job `{name}`; put back any that were yours"


def _content(path: Path) -> Any:
    return YAML(typ="safe").load(path)


def _kept_aside(path: Path) -> str:
    """Copy a file that git could not give back, and say where to."""
    commands = (["ls-files", "--error-unmatch"], ["diff", "--quiet"])
    if not any(
        subprocess.run(["git", *c, "--", path], capture_output=True).returncode for c in commands
    ):
        return ""
    return f", and kept yours as {shutil.copy(path, f'{path}.before-upgrade')}"
