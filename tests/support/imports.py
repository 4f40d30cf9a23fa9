"""Which of the project's files a stage runs."""

from functools import cache
from pathlib import Path

import grimp

from support.programs import REPOSITORY
from ways_runtime import registry

_FOLDERS = {"ways_runtime": Path("src"), "ways_pipeline": Path("pipeline")}
_LOADED_BY_NAME = {
    "ways_runtime.scan.rule": [*registry.RULES.values(), registry.KEYWORD_ONLY],
    "ways_runtime.library.reader": registry.READERS.values(),
}


@cache
def _graph():
    return grimp.build_graph(*_FOLDERS, cache_dir=None)


def code_of_stage(stage):
    """Relative to the repository. A package's `__init__.py` counts only if it is imported from."""
    starts = {f"ways_pipeline.stages.{stage}", "ways_pipeline.params"}
    used = starts.union(*map(_graph().find_upstream_modules, starts))
    for seam, implementations in _LOADED_BY_NAME.items():
        if seam in used:
            starts |= {name.partition(":")[0] for name in implementations}
    for module in starts.union(*map(_graph().find_upstream_modules, starts)):
        path = _FOLDERS[module.partition(".")[0]].joinpath(*module.split("."))
        yield path / "__init__.py" if (REPOSITORY / path).is_dir() else path.with_suffix(".py")
