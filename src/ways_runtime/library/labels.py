"""Labelled prompts: calibration probes, turns, and the golden sidecars."""

import hashlib
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ways_runtime import values
from ways_runtime.files import Row, read_rows
from ways_runtime.library.documents.sections import ID_PREFIX
from ways_runtime.library.tree import Tree
from ways_runtime.library.way import GOLDEN, GOLDEN_NONE, fold_name, sidecar_names
from ways_runtime.limits import FILE_BYTES
from ways_runtime.problems import InvalidError, Location, Problems, nearest, suggest

SURFACES = ("prompt", "task", "bash", "file", "tool")
SPLITS = ("train", "validation", "test")
# What a turn does, whatever its subject. docs/fire-rule.md says what each means.
ACTS = ("fault", "request", "question", "refusal", "paste", "steering", "thanks")
_MOST_SUGGESTED = 6


@dataclass(frozen=True)
class Probe:
    prompt: str
    way: str
    label: bool
    lang: str


class Lines(NamedTuple):
    """A passage of a document, by its first and last line."""

    path: str
    first: int
    last: int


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
    next: str = ""
    """The agent's first words after the prompt."""
    acts: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    """Those that the work touches."""
    needs: tuple[tuple[Lines, ...], ...] = ()
    """What `expect` asks of the documents. Any one passage of a need meets it."""
    allowed_lines: tuple[Lines, ...] = ()
    at: Location = field(default=Location(Path()), compare=False)

    @property
    def named(self) -> tuple[str, ...]:
        return (*self.expect, *self.allow, *self.require, *self.forbid)


_PROBE_KEYS = Probe.__dataclass_fields__.keys()
_TURN_KEYS = Turn.__dataclass_fields__.keys() - {"at", "needs", "allowed_lines"}


class WayNames:
    """Resolves an id as people type it: in any letter case, with either slash."""

    def __init__(self, ids: Iterable[str], families: Iterable[str] = ()) -> None:
        """`families` end in `*`, and are meant only by what does too."""
        self._ids = {*ids, *families}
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

    def meant(self, written: str) -> str:
        """As `known`, but an id's end, or any part of it, will do if no other id has it."""
        way = self.spelled(written)
        if way in self._ids:
            return way
        part = fold_name(way).removeprefix("./")
        ids = {k: v for k, v in self._by_folded.items() if k.endswith("*") == part.endswith("*")}
        by_end = [name for name in ids if name.endswith((f"/{part}", f"#{part}"))]
        # A short name is a way's before it is that of some heading in a document.
        of_ways = [name for name in by_end if not name.startswith(ID_PREFIX)]
        by_part = (name for name in ids if part and part in name)
        fitting = sorted(ids[name] for name in of_ways or by_end or by_part)
        if len(fitting) == 1:
            return fitting[0]
        if fitting:
            listed = ", ".join(fitting[:_MOST_SUGGESTED]) + ", …" * (len(fitting) > _MOST_SUGGESTED)
            family = f", or all as '{way}/*'" * (f"{way}/*" in self._ids)
            raise InvalidError(f"`{way}` fits {len(fitting)} ids", f"name one of {listed}{family}")
        by_last_part = {re.split("[/#]", name)[-1]: ids[name] for name in ids}
        close = (
            ids.get(nearest(part, ids) or ""),
            by_last_part.get(nearest(part, by_last_part) or ""),
        )
        guesses = " or ".join(f"`{guess}`" for guess in dict.fromkeys(close) if guess)
        remedy = f"did you mean {guesses}?" if guesses else "`ways list` has them all"
        raise InvalidError(f"no way has the id `{way}`", remedy)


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
        if isinstance(value, list):
            value = [item for item in value if not isinstance(item, list | dict)]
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
        next=row.optional("next", values.text, ""),
        acts=row.optional("acts", _acts, ()),
        files=row.optional("files", values.texts, ()),
        needs=row.required("expect", _needs),
        allowed_lines=sum(_needs(row.fields.get("allow")), ()),
        at=row.at,
    )


def _acts(value: object) -> tuple[str, ...]:
    return tuple(values.choice(name, ACTS) for name in values.names(value))


def _needs(value: object) -> tuple[tuple[Lines, ...], ...]:
    """Of a list's items, those that are a passage or a list of passages, and not an id."""
    items = value if isinstance(value, list) else []
    needs = ([item] if isinstance(item, dict) else item for item in items)
    return tuple(tuple(map(_lines, need)) for need in needs if isinstance(need, list))


def _lines(passage: object) -> Lines:
    match passage:
        case {"path": str(path), "lines": [int(first), int(last)]}:
            return Lines(path, first, last)
    remedy = 'write it as {"path": "docs/testing.md", "lines": [40, 58]}'
    raise InvalidError(f"{passage!r} is not a passage", remedy)


def split_of(prompt: str) -> str:
    """For a row that names no split: by its text, so that new rows move no old one."""
    quarter = hashlib.sha256(prompt.lower().encode()).digest()[0] % 4
    return ("train", *SPLITS)[quarter]


def _language(row: Row) -> str:
    return row.optional("lang", values.language, "en")
