"""For each stage, list the modules that it runs, with their hashes.

A stage depends on its list. So dvc.yaml names the code once, and a change to a module reruns just
the stages that import it.
"""

import ast
import hashlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import ways_pipeline
import ways_runtime
from ways_pipeline import paths
from ways_pipeline.params import Params
from ways_runtime import registry

_PACKAGES = {
    package.__name__: Path(package.__path__[0]) for package in (ways_pipeline, ways_runtime)
}
# These load their implementations by name.
_SEAMS = {
    "ways_runtime.matching.rule": registry.RULES,
    "ways_runtime.library.reader": registry.READERS,
}
# These read data that lies beside them in the package.
_DATA = {
    "ways_pipeline.libraries": "practice",
    "ways_pipeline.stages.fit_sections": "../practice_repositories",
}


def run(_params: Params) -> None:
    paths.CODE.mkdir(parents=True, exist_ok=True)
    for stage in sorted(Path(__file__).parent.glob("[!_]*.py")):
        modules = sorted(modules_of(f"ways_pipeline.stages.{stage.stem}"))
        lines = (f"{_digest(module)}  {module}\n" for module in modules)
        (paths.CODE / stage.stem).write_text("".join(lines))


def modules_of(start: str) -> set[str]:
    """That module of ours, and all of ours that it imports, directly or not."""
    found, waiting = set(), {start}
    while waiting:
        found.add(module := waiting.pop())
        waiting |= set(filter(_file, _imports(module))) - found
    return found


def _imports(module: str) -> Iterator[str]:
    """Every name that may be a module: `from a import b` gives both `a` and `a.b`."""
    yield from (name.partition(":")[0] for name in _SEAMS.get(module, {}).values())
    file = _file(module)
    assert file
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@cache
def _file(module: str) -> Path | None:
    """None for another project's module, and for a package, since ours hold no stage's code."""
    package, *rest = module.split(".")
    if package not in _PACKAGES or not rest:
        return None
    path = _PACKAGES[package].joinpath(*rest).with_suffix(".py")
    return path if path.is_file() else None


@cache
def _digest(module: str) -> str:
    file = _file(module)
    assert file
    data = sorted((file.parent / _DATA[module]).rglob("*")) if module in _DATA else []
    content = b"".join(path.read_bytes() for path in (file, *data) if path.is_file())
    return hashlib.sha256(content).hexdigest()[:16]
