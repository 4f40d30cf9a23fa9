"""A bundle on disk. Its heavy parts load on first use."""

import json
import threading
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TypeVar
from weakref import WeakValueDictionary

from ways_runtime.bundle.encoder import Encoder, Floats, OnnxEncoder
from ways_runtime.bundle.example_vectors import Bytes, load_examples
from ways_runtime.bundle.fitted import RULE, AnyNumbers, read_rules
from ways_runtime.bundle.manifest import BundleError, Manifest, file_hash
from ways_runtime.bundle.vectors import WayVectors, load_vectors
from ways_runtime.library.records import way_from
from ways_runtime.library.tree import Tree
from ways_runtime.library.way import Root, Way

T = TypeVar("T")

WAYS_FOLDER = "ways"
WAYS_INDEX = "ways.json"


class Lane:
    """One model's view of the library. It is also that model's encoder."""

    def __init__(self, bundle: Path, name: str, manifest: Manifest) -> None:
        self.name = name
        self.model = manifest.lanes[name]
        self.curve = manifest.calibration.get(name)
        self._folder = bundle / name
        self._encoder: Encoder | None = None
        self._loading = threading.Lock()
        # For ways that the bundle lacks. Every project, and every reading of one, shares them.
        self.other_ways: WeakValueDictionary[Hashable, WayVectors] = WeakValueDictionary()
        self.other_examples: WeakValueDictionary[Hashable, Floats] = WeakValueDictionary()
        self.embedding = threading.Lock()

    @cached_property
    def vectors(self) -> dict[str, WayVectors]:
        return _load(load_vectors, self._folder)

    @cached_property
    def examples(self) -> Mapping[str, Bytes]:
        return _load(load_examples, self._folder)

    def encode(self, texts: Sequence[str]) -> Floats:
        with self._loading:
            if self._encoder is None:
                self._encoder = _load(OnnxEncoder, self._folder)
        return self._encoder.encode(texts)


class Bundle:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest = manifest = Manifest.read(folder)
        self.lanes = {name: Lane(folder, name, manifest) for name in manifest.lanes}
        self.rules: Mapping[str, AnyNumbers] = (
            _load(read_rules, folder / RULE) if RULE in manifest.files else {}
        )

    @cached_property
    def tree(self) -> Tree:
        """The core root, as the pipeline parsed it: a large one would take seconds to read."""
        root = Root("core", self.folder / WAYS_FOLDER)

        def read(index: Path) -> list[Way]:
            return [way_from(record, root) for record in json.loads(index.read_bytes())]

        names = [name for name in self.manifest.files if name.lower().endswith(".jsonl")]
        golden_files = [self.folder / name for name in names if ".." not in name]
        return Tree(root, _load(read, self.folder / WAYS_INDEX), golden_files=golden_files)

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


def _load(read: Callable[[Path], T], part: Path) -> T:
    try:
        return read(part)
    except BundleError:
        raise
    # onnxruntime and tokenizers raise types whose only common base is Exception.
    except Exception as error:
        raise BundleError.damaged(part.parent, f"{part.name}: {error}") from error
