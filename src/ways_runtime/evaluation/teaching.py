"""Adding an example to a way, and asking an agent to write more."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ways_runtime.files import is_inside, read_text
from ways_runtime.library.documents.sections import Section
from ways_runtime.library.examples import examples_file
from ways_runtime.library.labels import Turn, read_golden
from ways_runtime.library.way import CORE_ROOT, Example, Way, lesson_folder
from ways_runtime.limits import FILE_BYTES
from ways_runtime.problems import Location, Problems, WaysError
from ways_runtime.project import PROJECT_WAYS
from ways_runtime.roots import user_root
from ways_runtime.workspace import Workspace

_NEIGHBOURS = 5
_BODY_CHARS = 10_000
_FEWEST_BODY_CHARS = 600


def file_for(way: Way, workspace: Workspace, *, for_project: bool = False) -> Path:
    """A bundle, a document or another tool's folder is never changed, so a root of ours serves."""
    path = examples_file(way.source)
    if for_project and not (way.root.confined_to or way.root.name == CORE_ROOT):
        raise WaysError(f"{way.id} is not the project's or the bundle's; leave out --project")
    if way.root.name != CORE_ROOT and not way.root.format:
        return path
    root = user_root(workspace.places, workspace.settings).folder
    if for_project or (way.root.confined_to and not isinstance(way, Section)):
        layer = way.root.layer if way.root.layer in workspace.project.layers else ""
        root = workspace.project.top / layer / PROJECT_WAYS
    return root / lesson_folder(way.id) / path.name.lstrip(".")


def check_appendable(path: Path, way: Way, workspace: Workspace) -> None:
    """Raise unless a row that is added to this file lands where it should, and will be read."""
    problems = Problems()
    top = workspace.project.top if way.root.name == CORE_ROOT else way.root.confined_to
    if path.is_relative_to(user_root(workspace.places, workspace.settings).folder):
        top = None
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


def neighbours(way: Way, workspace: Workspace, prompt: str = "") -> list[Way]:
    """The ways whose aliases are closest to this one's, or to a prompt that it is taught."""
    scanner = workspace.scanner
    if scanner.vectors is None:
        return []
    lane = next(iter(scanner.vectors.lanes))
    aliases = scanner.vectors.of_ways(lane).aliases
    texts = [way.aliases[0].text, *filter(None, [prompt])]
    cosines = aliases.cosines(scanner.vectors.encode(lane, texts)).max(axis=0)
    closest = (scanner.ways[index] for index in np.argsort(-cosines))
    return [other for other in closest if other.embeddable and other.id != way.id][:_NEIGHBOURS]


def without_examples(workspace: Workspace) -> list[Way]:
    """The team's come first. Sections are too many, and their own words serve them well."""
    untaught = [way for way in workspace.scanner.ways if way.embeddable and not way.examples]
    return sorted(untaught, key=lambda way: (way.is_bundled, not way.root.confined_to))


def brief(ways: Sequence[Way], workspace: Workspace, *, for_project: bool) -> str:
    """A request to an agent. If the ways are many, it gets the start of each."""
    chars = max(_BODY_CHARS // len(ways), _FEWEST_BODY_CHARS)
    pieces = []
    for way in ways:
        is_shared = for_project and bool(way.root.confined_to or way.root.name == CORE_ROOT)
        others = (f"- {other.id}: {other.description}" for other in neighbours(way, workspace))
        pieces.append(
            f"## `{way.id}`: {way.description}\n\n<guidance>\n{way.body[:chars]}\n</guidance>\n\n"
            "It must be told apart from these:\n\n"
            + ("\n".join(others) or "(There are no others.)")
            + f"\n\nIts rows go in {file_for(way, workspace, for_project=is_shared)}"
        )
    return "\n\n".join([_REQUEST, *pieces])


_REQUEST = """\
Please write example prompts for each piece of guidance below. A classifier will learn from them \
when to show it to a coding agent.

For each, write 20 prompts, as different people would really type them, in varied lengths and moods:

- 8 that describe a symptom or a situation, and never name the subject;
- 8 that ask for it directly, each in other words;
- 4 that share its words, or belong to one of the others, and should not bring it.

Do not read any `.golden.jsonl` file, since those prompts are the test. Append the rows to the \
file that is named, making it if need be, one JSON object a line:

{"prompt": "one that should bring it"}
{"prompt": "one that should not", "fires": false}

Then run `ways lint`, and try a new prompt with `ways match`."""
