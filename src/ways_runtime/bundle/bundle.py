"""A bundle on disk, and its ways as `ways.json` stores them. Heavy parts load on first use."""

import json
from collections.abc import Collection
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from ways_runtime.bundle.manifest import MANIFEST, Manifest, file_hash
from ways_runtime.bundle.numbers import (
    RULE,
    SECTION_RULE,
    Rules,
    SectionNumbers,
    read_rules,
    rules_from,
    section_numbers_from,
)
from ways_runtime.bundle.starter import starter_file
from ways_runtime.embedding.encoder import ENGLISH, STOCK_LANE
from ways_runtime.embedding.index import Lane
from ways_runtime.library.tree import Tree
from ways_runtime.library.way import Root, Way
from ways_runtime.problems import BundleError, reading_bundle

WAYS_FOLDER = "ways"
WAYS_INDEX = "ways.json"


class Bundle:
    def __init__(self, folder: Path, *, reproducible: bool = False) -> None:
        """`reproducible` encoders give a text the same vector in any batch, a little later."""
        self.folder = folder
        self.manifest = manifest = Manifest.read(folder)
        self.lanes = {
            name: Lane(folder / name, model, reproducible) for name, model in manifest.lanes.items()
        }
        self.rules: Rules = {}
        self.has_outdated_rule = False
        """Whether its own numbers are for other features, so that the package's stand in."""
        if RULE in manifest.files:
            with reading_bundle(folder / RULE):
                self.rules = read_rules(folder / RULE)
            if not self.rules:
                self.rules, self.has_outdated_rule = self._rules_of_the_package(), True
        # An installation leaves out the lanes that nobody asked for.
        self.rules = {name: numbers for name, numbers in self.rules.items() if name in self.lanes}

    @cached_property
    def tree(self) -> Tree:
        """The core root, as the pipeline parsed it: a large one would take seconds to read."""
        root = Root("core", self.folder / WAYS_FOLDER)
        with reading_bundle(self.folder / WAYS_INDEX):
            records = json.loads((self.folder / WAYS_INDEX).read_bytes())
            ways = [way_from(record, root) for record in records]
        names = [name for name in self.manifest.files if name.lower().endswith(".jsonl")]
        golden_files = [self.folder / name for name in names if ".." not in name]
        return Tree(root, ways, golden_files=golden_files)

    def verify(self, skip_folders: Collection[str] = ()) -> None:
        """Raise unless each file is there with the hash that the manifest gives it."""
        for name, expected in self.manifest.files.items():
            path = self.folder / name
            if Path(name).is_absolute() or ".." in Path(name).parts:
                raise BundleError.damaged(self.folder, f"{name} lies outside it")
            if not path.is_file():
                raise BundleError.damaged(self.folder, f"{name} is missing")
            if name.partition("/")[0] not in skip_folders and file_hash(path) != expected:
                raise BundleError.damaged(self.folder, f"{name} does not match its hash")

    def _rules_of_the_package(self) -> Rules:
        """The starter's numbers for each lane with the same model. None if English has another."""
        theirs = starter_file(MANIFEST)["lanes"]
        rules = {
            name: numbers
            for name, numbers in rules_from(starter_file(RULE)).items()
            if name in self.lanes and self.lanes[name].model.model == theirs[name]["model"]
            # Tuned lanes differ, and the rule suits only the one that it was fitted on.
            if name not in STOCK_LANE
            or self.lanes[name].model.fingerprint == theirs[name]["fingerprint"]
        }
        return rules if ENGLISH in rules else {}


def section_numbers(bundle: Bundle | None) -> SectionNumbers:
    """The bundle's own, if it has any for this release's features, and else the package's."""
    numbers = None
    if bundle and SECTION_RULE in bundle.manifest.files:
        with reading_bundle(bundle.folder / SECTION_RULE):
            numbers = section_numbers_from(json.loads((bundle.folder / SECTION_RULE).read_bytes()))
    return numbers or msgspec.convert(starter_file(SECTION_RULE), SectionNumbers)


def way_record(way: Way) -> dict[str, Any]:
    """The way's fields by name, less those that tell where on this machine it was read."""
    record: dict[str, Any] = msgspec.to_builtins(replace(way, places={}), enc_hook=str)
    del record["root"], record["places"]
    for example in record["examples"]:
        example.pop("at", None)
    return record


def way_from(record: dict[str, Any], root: Root) -> Way:
    """A key that an earlier format lacks takes its field's default."""
    way = replace(msgspec.convert(record, Way), root=root)
    for name in (way.file, *way.scripts):
        if name.startswith("/") or ".." in name.split("/"):
            raise ValueError(f"{name} lies outside it")
    return way
