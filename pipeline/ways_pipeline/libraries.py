"""The practice libraries, which come with the pipeline and are never installed.

They keep the encoder and the fitted rule from learning one library's habits.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ways_pipeline import paths
from ways_runtime.library.labels import Probe, Turn, WayNames, read_turns
from ways_runtime.library.tree import read_tree
from ways_runtime.library.way import Root, Way
from ways_runtime.problems import Problems

_PRACTICE = Path(__file__).with_name("practice")
FOR_TUNING = ("company", "engineering", "household", "professions")
# No encoder is tuned on these, so they show how one does on a stranger's library.
HELD_OUT = ("consultant", "everyday")
SKILLS = "skills"


@dataclass(frozen=True)
class LabelledLibrary:
    name: str
    ways: Sequence[Way]
    turns: Sequence[Turn]
    probes: Sequence[Probe] = ()


def practice_library(name: str) -> LabelledLibrary:
    tree = read_tree(Root(name, _PRACTICE / name / "ways"))
    names = WayNames(way.id for way in tree.ways)
    files = sorted((_PRACTICE / name).glob("*.jsonl"))
    turns = [turn for path in files for turn in read_turns(path, names, tree.problems)]
    tree.problems.raise_errors()
    return LabelledLibrary(name, tree.ways, turns)


def starter_turns() -> list[Turn]:
    """Whatever library is being built, these teach what kind of turn a text is."""
    files = sorted((paths.starter() / paths.PROBES).glob("*.jsonl"))
    files = [path for path in files if path.name != paths.CALIBRATION_PROBES.name]
    return [turn for path in files for turn in read_turns(path, WayNames(()), Problems())]


def turn_key(turn: Turn) -> str:
    return digest(f"{turn.command}\n{turn.prompt}")


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]
