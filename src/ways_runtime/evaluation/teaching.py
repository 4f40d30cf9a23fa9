"""Adding an example to a way, and asking an agent to write more."""

import json
import os
from pathlib import Path

import numpy as np

from ways_runtime.files import is_inside, read_text
from ways_runtime.library.examples import examples_file
from ways_runtime.library.labels import Turn, read_golden
from ways_runtime.library.way import Example, Way
from ways_runtime.limits import FILE_BYTES
from ways_runtime.problems import Location, Problems
from ways_runtime.project import PROJECT_WAYS
from ways_runtime.workspace import Workspace, user_root

_NEIGHBOURS = 5
_BODY_CHARS = 10_000


def file_for(way: Way, workspace: Workspace) -> Path:
    """A bundle or another tool's folder is never changed, so the examples go in a root of ours."""
    path = examples_file(way.source)
    if way.root.name != "core" and not way.root.format:
        return path
    root = user_root(workspace.places, workspace.settings).folder
    if way.root.confined_to:
        root = way.root.folder_in(workspace.project) / PROJECT_WAYS
    return root / way.id / path.name.lstrip(".")


def check_appendable(path: Path, way: Way, workspace: Workspace) -> None:
    """Raise unless a row that is added to this file lands in the project, and will be read."""
    problems, top = Problems(), way.root.confined_to
    is_other_kind = not os.path.realpath(path).lower().endswith(".jsonl")
    if top and (is_other_kind or not is_inside(path, top)):
        cause = "refused, since it links outside the project or to another kind of file"
        problems.error(Location(path), cause, "replace the link with a file")
    elif os.path.lexists(path):
        read_text(path, problems, FILE_BYTES)
    problems.raise_errors()


def append_example(path: Path, example: Example) -> None:
    row: dict[str, object] = {"prompt": example.prompt}
    if example.response:
        row["response"] = example.response
    if not example.fires:
        row["fires"] = False
    path.parent.mkdir(parents=True, exist_ok=True)
    earlier = path.read_bytes() if path.exists() else b""
    with path.open("a", encoding="utf-8") as file:
        if earlier and not earlier.endswith(b"\n"):
            file.write("\n")
        file.write(json.dumps(row, ensure_ascii=False) + "\n")


def golden_turns(workspace: Workspace) -> list[Turn]:
    return [turn for tree in workspace.library.trees for turn in read_golden(tree, Problems())]


def neighbours(way: Way, workspace: Workspace) -> list[Way]:
    """The ways whose aliases are closest to this one's."""
    scanner = workspace.scanner
    if scanner.vectors is None:
        return []
    lane = next(iter(scanner.vectors.lanes))
    aliases = scanner.vectors.of_ways(lane).aliases
    cosines = aliases.cosines(scanner.vectors.encode(lane, [way.aliases[0].text]))[0]
    closest = (scanner.ways[index] for index in np.argsort(-cosines))
    return [other for other in closest if other.embeddable and other.id != way.id][:_NEIGHBOURS]


def brief(way: Way, workspace: Workspace) -> str:
    others = "\n".join(
        f"- {neighbour.id}: {neighbour.description}" for neighbour in neighbours(way, workspace)
    )
    return f"""\
Please write example prompts for a piece of guidance. A classifier will learn from them when to \
show it to a coding agent.

The guidance is `{way.id}`: {way.description}

<guidance>
{way.body[:_BODY_CHARS]}
</guidance>

It must be told apart from these:

{others or "(There are no others.)"}

Write 20 prompts, as different people would really type them, in varied lengths and moods:

- 8 that describe a symptom or a situation, and never name the subject;
- 8 that ask for it directly, each in other words;
- 4 that share its words, or belong to one of the others, and should not bring it.

Do not read any `.golden.jsonl` file, since those prompts are the test. Append the rows to \
{file_for(way, workspace)}, one JSON object a line:

{{"prompt": "one that should bring it"}}
{{"prompt": "one that should not", "fires": false}}

Then run `ways lint`, and try a new prompt with `ways match`."""
