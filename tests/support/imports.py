"""Which of the project's files a stage runs."""

from functools import cache
from pathlib import Path

import grimp

from support.programs import REPOSITORY

_FOLDERS = {"ways_runtime": Path("src"), "ways_pipeline": Path("pipeline")}


@cache
def _graph():
    return grimp.build_graph(*_FOLDERS, cache_dir=None)


def code_of_stage(stage):
    """Relative to the repository. A package's `__init__.py` counts only if it is imported from."""
    starts = {f"ways_pipeline.stages.{stage}", "ways_pipeline.params"}
    for module in starts.union(*map(_graph().find_upstream_modules, starts)):
        path = _FOLDERS[module.partition(".")[0]].joinpath(*module.split("."))
        yield path / "__init__.py" if (REPOSITORY / path).is_dir() else path.with_suffix(".py")
