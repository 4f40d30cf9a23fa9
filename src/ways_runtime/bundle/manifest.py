"""embed-manifest.json: what a bundle holds, its calibration curves, and its other numbers."""

import hashlib
import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import msgspec
import numpy as np

from ways_runtime.embedding.encoder import Floats, LaneModel
from ways_runtime.problems import BundleError
from ways_runtime.text.excerpt import TextSizes


def sigmoid(logits: Floats) -> Floats:
    """Written with tanh, which cannot overflow."""
    probabilities: Floats = 0.5 + 0.5 * np.tanh(0.5 * logits)
    return probabilities


def logit(probability: float) -> float:
    bounded = min(max(probability, 1e-12), 1 - 1e-12)
    return math.log(bounded / (1 - bounded))


@dataclass(frozen=True)
class Curve:
    a: float
    b: float
    auc: float | None = None
    """None for a borrowed curve, which no probe of this library has tested."""
    n: int = 0
    borrowed: bool = False

    def probability(self, cosines: Floats) -> Floats:
        return sigmoid(self.a * cosines + self.b)

    def cosine_at(self, probability: float) -> float:
        return (logit(probability) - self.b) / self.a


FORMAT_VERSION = 3
MANIFEST = "embed-manifest.json"
# One command may check an encoder's weights several times, so their hashes are remembered.
_LARGE_BYTES = 2**24
_large_hashes: dict[tuple[int, ...], str] = {}


@dataclass(frozen=True)
class LateInteraction:
    top_k_per_chunk: int = 8
    softmax_tau: float = 0.08
    share_gate: float = 0.15
    peak_gate: float = 0.50
    max_winners_to_confirm: int = 6
    confirm_gate: float = 0.35


@dataclass(frozen=True)
class Manifest:
    """The names of its fields, and of theirs, are the stored keys."""

    lanes: Mapping[str, LaneModel] = field(default_factory=dict)
    calibration: Mapping[str, Curve] = field(default_factory=dict)
    uncalibrated: Mapping[str, str] = field(default_factory=dict)
    """Why each lane that has no curve has none."""
    late_interaction: LateInteraction = field(default_factory=LateInteraction)
    text: TextSizes = field(default_factory=TextSizes)
    runtime: Mapping[str, Any] = field(default_factory=dict)
    counts: Mapping[str, int] = field(default_factory=dict)
    files: Mapping[str, str] = field(default_factory=dict)
    id: str = ""

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            stored = json.loads((folder / MANIFEST).read_bytes())
            if stored["format_version"] > FORMAT_VERSION:
                raise BundleError(
                    f"the bundle at {folder} has format {stored['format_version']}, and this "
                    f"version reads up to {FORMAT_VERSION}; upgrade ways-runtime with "
                    "`pip install --upgrade`, or rebuild the bundle with `dvc repro`"
                )
            return msgspec.convert(stored, cls)
        except (FileNotFoundError, NotADirectoryError):
            raise BundleError(
                f"no bundle at {folder}, which has no {MANIFEST}; run `ways install` for the "
                "starter, or build your own with `dvc repro`"
            ) from None
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise BundleError.damaged(folder, f"{MANIFEST}: {error}") from None

    def write(self, folder: Path, *, keep_id: bool = False) -> None:
        """Record the folder's files, and name the whole by its content.

        A bundle keeps its id when it is made thin, and when it is completed again.
        """
        paths = sorted(path for path in folder.rglob("*") if path.is_file())
        files = {path.relative_to(folder).as_posix(): file_hash(path) for path in paths}
        files.pop(MANIFEST, None)
        stored: dict[str, Any] = {"format_version": FORMAT_VERSION}
        stored |= msgspec.to_builtins(replace(self, files=files, id=""))
        by_content = hashlib.sha256(json.dumps(stored).encode()).hexdigest()[:12]
        stored["id"] = self.id if keep_id else by_content
        (folder / MANIFEST).write_text(json.dumps(stored, indent=2) + "\n")


def file_hash(path: Path) -> str:
    found = path.stat()
    version = (found.st_dev, found.st_ino, found.st_size, found.st_mtime_ns)
    if found.st_size > _LARGE_BYTES and version in _large_hashes:
        return _large_hashes[version]
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    if found.st_size > _LARGE_BYTES:
        _large_hashes[version] = digest
    return digest
