"""Labelled prompts: calibration probes, turns, and the golden sidecars."""

import hashlib
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from ways_runtime import values
from ways_runtime.files import Row, read_rows
from ways_runtime.library.tree import Tree
from ways_runtime.library.way import GOLDEN, GOLDEN_NONE, fold_name, sidecar_names
from ways_runtime.limits import FILE_BYTES
from ways_runtime.problems import InvalidError, Location, Problems, suggest

SURFACES = ("prompt", "task", "bash", "file", "tool")
SPLITS = ("train", "validation", "test")


@dataclass(frozen=True)
class Probe:
    prompt: str
    way: str
    label: bool
    lang: str


@dataclass(frozen=True)
class Turn:
    prompt: str
    expect: tuple[str, ...] = ()
    allow: tuple[str, ...] = ()
    require: tuple[str, ...] = ()
    forbid: tuple[str, ...] = ()
    response: str = ""
    surface: str = "prompt"
    command: str = ""
    kind: str = "unsorted"
    lang: str = "en"
    split: str = "train"
    conversation: str = ""
    at: Location = field(default=Location(Path()), compare=False)

    @property
    def named(self) -> tuple[str, ...]:
        return (*self.expect, *self.allow, *self.require, *self.forbid)


_PROBE_KEYS = Probe.__dataclass_fields__.keys()
_TURN_KEYS = Turn.__dataclass_fields__.keys() - {"at"}


class WayNames:
    """Resolves an id as people type it: in any letter case, with either slash."""

    def __init__(self, ids: Iterable[str]) -> None:
        self._ids = set(ids)
        self._by_folded = {fold_name(way): way for way in self._ids}

    def __contains__(self, way: str) -> bool:
        return way in self._ids

    def spelled(self, written: str) -> str:
        folded = fold_name(written.replace("\\", "/").strip("/ "))
        if written in self._ids:
            return written
        return self._by_folded.get(folded, written)

    def known(self, written: str) -> str:
        way = self.spelled(written)
        if way not in self._ids:
            remedy = suggest(way, self._ids, "use the way's folder, relative to the root")
            raise InvalidError(f"no way has the id `{way}`", remedy)
        return way


def read_probes(
    path: Path, names: WayNames, unembeddable: Collection[str], problems: Problems
) -> list[Probe]:
    def probe(row: Row) -> Probe:
        row.refuse_typos(_PROBE_KEYS)
        way = names.known(row.required("way", values.filled))
        if way in unembeddable:
            remedy = "give the way a description and a vocabulary, or remove the probe"
            raise InvalidError(f"`{way}` has no alias to score", remedy)
        prompt = row.required("prompt", values.filled)
        return Probe(prompt, way, row.required("label", values.boolean), _language(row))

    return read_rows(path, probe, problems)


def read_turns(path: Path, names: WayNames, problems: Problems) -> list[Turn]:
    return read_rows(path, partial(_turn, names=names), problems)


def check_names(turns: Iterable[Turn], names: WayNames, problems: Problems) -> None:
    for turn in turns:
        for way in turn.named:
            with problems.catching(turn.at):
                names.known(way)


def read_golden(tree: Tree, problems: Problems) -> list[Turn]:
    """The turns in a root's sidecars. Each expects the way beside it, or nothing."""
    names = WayNames(way.id for way in tree.ways)
    expecting = {(tree.root.folder, GOLDEN_NONE): list[str]()}
    for way in tree.ways:
        expecting |= {(way.source.parent, n): [way.id] for n in sidecar_names(way.source, GOLDEN)}
    files = {(path.parent, fold_name(path.name)): path for path in tree.golden_files}
    turns = []
    for place, expect in expecting.items():
        if place in files:
            parse = partial(_golden_turn, names=names, expect=expect)
            turns += read_rows(files[place], parse, problems, FILE_BYTES)
    return turns


def is_golden(turn: Turn) -> bool:
    """Golden turns are for testing, so nothing may be fitted on one."""
    return fold_name(turn.at.file.name).endswith((GOLDEN, GOLDEN_NONE))


def _golden_turn(row: Row, names: WayNames, expect: list[str]) -> Turn:
    fields = {"kind": "direct" if expect else "none", **row.fields, "expect": expect}
    return _turn(Row(row.at, fields), names)


def _turn(row: Row, names: WayNames) -> Turn:
    def ids(value: object) -> tuple[str, ...]:
        return tuple(dict.fromkeys(map(names.spelled, values.names(value))))

    row.refuse_typos(_TURN_KEYS)
    surface = row.optional("surface", partial(values.choice, options=SURFACES), "prompt")
    if surface == "bash":
        command = row.required("command", values.filled)
        prompt = row.optional("prompt", values.filled, "")
    else:
        command, prompt = "", row.required("prompt", values.filled)
    conversation = row.optional("conversation", str, "")
    # Turns of one conversation are alike, so they must not fall on both sides of a split.
    usual_split = split_of(conversation or prompt)
    return Turn(
        prompt=prompt,
        expect=row.required("expect", ids),
        allow=row.optional("allow", ids, ()),
        require=row.optional("require", ids, ()),
        forbid=row.optional("forbid", ids, ()),
        response=row.optional("response", values.filled, ""),
        surface=surface,
        command=command,
        kind=row.optional("kind", values.filled, "unsorted").lower(),
        lang=_language(row),
        split=row.optional("split", partial(values.choice, options=SPLITS), usual_split),
        conversation=conversation,
        at=row.at,
    )


def split_of(prompt: str) -> str:
    """For a row that names no split: by its text, so that new rows move no old one."""
    quarter = hashlib.sha256(prompt.lower().encode()).digest()[0] % 4
    return ("train", *SPLITS)[quarter]


def _language(row: Row) -> str:
    return row.optional("lang", values.language, "en")
