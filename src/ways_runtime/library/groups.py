"""Sharing a folder's files out among the readers, in groups that can each be read alone."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ways_runtime.library.names import EXAMPLES, GOLDEN, sidecar_stem
from ways_runtime.library.reader import Reader


class Group(NamedTuple):
    reader: Reader
    files: dict[str, Path]


def groups_of(
    files: dict[str, Path], owner: Reader | None, readers: Sequence[Reader]
) -> list[Group]:
    """With no owner, the last reader gets whatever the others do not know."""
    rest = Group(owner or readers[-1], {})
    single: dict[str, Group] = {}
    by_stem: dict[str, Group] = {}
    for name, path in files.items():
        reader = _single_file_reader(name, owner, readers)
        if reader:
            single[name] = Group(reader, {name: path})
            by_stem.setdefault(sidecar_stem(name), single[name])
    for name, path in files.items():
        if name not in single:
            stem = name.removesuffix(EXAMPLES).removesuffix(GOLDEN).removesuffix(".instructions")
            by_stem.get(stem, rest).files[name] = path
    return [group for group in (rest, *single.values()) if group.files]


def _single_file_reader(
    name: str, owner: Reader | None, readers: Sequence[Reader]
) -> Reader | None:
    if owner is None:
        owner = next((reader for reader in readers if reader.knows_by_name(name)), None)
    if owner and not owner.one_way_a_folder and owner.could_be_way(name):
        return owner
    return None
