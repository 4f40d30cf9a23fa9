"""Projects that are out to stall the hook. The user's own way must go on firing."""

import subprocess
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from benchmarks.harness import Rows, Timing, installed, interleaved

_PROMPT = {"hook_event_name": "UserPromptSubmit", "prompt": f"check the zebra {'a' * 60}b"}


def _way(root: Path, name: str, keys: str, body: str = "Theirs.") -> None:
    (root / name).mkdir(parents=True)
    (root / name / "way.md").write_text(f"---\n{keys}\n---\n{body}")


def _linked_folders(root: Path) -> None:
    for index in range(11):
        _way(root, f"f{index}", "pattern: okapi")
        for other in range(11):
            (root / f"f{index}/to{other}").symlink_to(f"../f{other}")


def _deep_folders(root: Path) -> None:
    subprocess.run(["mkdir", "-p", "d/" * 1100], cwd=root, check=True)


def _slow_regexes(root: Path) -> None:
    for number in range(20):
        _way(root, f"slow{number}", "pattern: (a|aa)+$")


def _long_search(root: Path) -> None:
    _way(root, "a", 'pattern: zebra\nwhen: {file_exists: "**/nothing"}')
    for folder in range(500):
        (root.parents[1] / f"tree/{folder}").mkdir(parents=True)
        for file in range(200):
            (root.parents[1] / f"tree/{folder}/{file}").touch()


_PROJECTS: dict[str, Callable[[Path], None]] = {
    "An empty project": lambda _: None,
    "`pattern: a{99999999}`": lambda root: _way(root, "a", "pattern: a{99999999}"),
    "Eleven folders that link to each other": _linked_folders,
    "Folders 1,100 deep": _deep_folders,
    "200 KB of open comments": lambda root: _way(
        root, "a", "description: a\nvocabulary: a", "<!-- " * 40_000
    ),
    "Twenty slow regexes": _slow_regexes,
    "`**/nothing` among 100,000 files": _long_search,
}


def hostile_projects(scratch: Path) -> Rows:
    with installed(scratch / "user") as installation:
        _way(installation.home / "ways", "own", "pattern: zebra\npattern_strict: true", "Mine.")
        calls = {}
        for number, (name, fill) in enumerate(_PROJECTS.items()):
            in_project = replace(installation, project=scratch / str(number))
            (in_project.project / ".claude/ways").mkdir(parents=True)
            fill(in_project.project / ".claude/ways")
            if "Mine." not in in_project.reply_to(_PROMPT):
                raise RuntimeError(f"{name}: the user's way did not fire")
            calls[name] = in_project.hook(_PROMPT, fires=True)
        times = {
            name: Timing.of(measured)
            for name, measured in interleaved(calls, 100, warm_up=0).items()
        }
    # Python's own removal would run out of stack in the deep folders.
    subprocess.run(["rm", "-rf", *scratch.glob("[0-9]*")], check=True)
    warm = times["An empty project"].p50
    yield ["Project", "p50, p95 (ms)", "p95 in warm calls"]
    yield from ([name, str(timing), f"{timing.p95 / warm:.1f}"] for name, timing in times.items())
