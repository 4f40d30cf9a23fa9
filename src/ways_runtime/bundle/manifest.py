"""embed-manifest.json: what a bundle holds, and the numbers that the rule runs on."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from ways_runtime.bundle.curve import Curve
from ways_runtime.problems import WaysError
from ways_runtime.text.excerpt import TextSizes

FORMAT_VERSION = 2
MANIFEST = "embed-manifest.json"
ENGLISH = "en"
MULTILINGUAL = "multi"
# The English model after tuning. Only the fitted rule uses it, so it has no calibration.
TUNED = "tuned"
REINSTALL = (
    "run `ways install`, or for a bundle of your own `ways install BUNDLE` with a whole copy"
)

# The stored keys are listed, so that renaming a field breaks a test and not the format.
_LANE_KEYS = ("model", "revision", "width", "fingerprint")
_CURVE_KEYS = ("a", "b", "auc", "n", "borrowed")
_LATE_KEYS = (
    *("top_k_per_chunk", "softmax_tau", "share_gate", "peak_gate"),
    *("max_winners_to_confirm", "confirm_gate"),
)
_TEXT_KEYS = (
    *("prompt_budget", "bash_budget", "min_chunk_chars", "max_surface_chunks"),
    *("max_body_chunks", "max_sections", "max_section_chars"),
)


class BundleError(WaysError):
    @classmethod
    def damaged(cls, folder: Path, detail: object) -> Self:
        return cls(f"the bundle at {folder} is damaged ({detail}); {REINSTALL}")


@dataclass(frozen=True)
class LateInteraction:
    top_k_per_chunk: int = 8
    softmax_tau: float = 0.08
    share_gate: float = 0.15
    peak_gate: float = 0.50
    max_winners_to_confirm: int = 6
    confirm_gate: float = 0.35


@dataclass(frozen=True)
class LaneModel:
    model: str
    revision: str | None
    width: int
    fingerprint: str
    """Of the exported encoder's files: cached vectors are valid for these bytes only."""


@dataclass(frozen=True)
class Manifest:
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
            return cls._from_json(stored)
        except (FileNotFoundError, NotADirectoryError):
            raise BundleError(
                f"no bundle at {folder}, which has no {MANIFEST}; run `ways install` for the "
                "starter, or build your own with `dvc repro`"
            ) from None
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise BundleError.damaged(folder, f"{MANIFEST}: {error}") from None

    @classmethod
    def _from_json(cls, stored: Mapping[str, Any]) -> Self:
        curves = {
            lane: Curve(**{**curve, "a": float(curve["a"]), "b": float(curve["b"])})
            for lane, curve in stored["calibration"].items()
        }
        return cls(
            lanes={lane: LaneModel(**model) for lane, model in stored["lanes"].items()},
            calibration=curves,
            uncalibrated=dict(stored.get("uncalibrated", {})),
            late_interaction=LateInteraction(**stored["late_interaction"]),
            text=TextSizes(**stored["text"]),
            runtime=dict(stored["runtime"]),
            counts=dict(stored["counts"]),
            files=dict(stored["files"]),
            id=str(stored["id"]),
        )

    def write(self, folder: Path, *, keep_id: bool = False) -> None:
        """Record the folder's files, and name the whole by its content.

        A bundle keeps its id when it is made thin, and when it is completed again.
        """
        paths = sorted(path for path in folder.rglob("*") if path.is_file())
        files = {path.relative_to(folder).as_posix(): file_hash(path) for path in paths}
        files.pop(MANIFEST, None)
        stored = {
            "format_version": FORMAT_VERSION,
            "lanes": {lane: _record(own, _LANE_KEYS) for lane, own in self.lanes.items()},
            "calibration": {
                lane: _record(own, _CURVE_KEYS) for lane, own in self.calibration.items()
            },
            "uncalibrated": self.uncalibrated,
            "late_interaction": _record(self.late_interaction, _LATE_KEYS),
            "text": _record(self.text, _TEXT_KEYS),
            "runtime": self.runtime,
            "counts": self.counts,
            "files": files,
            "id": "",
        }
        by_content = hashlib.sha256(json.dumps(stored).encode()).hexdigest()[:12]
        stored["id"] = self.id if keep_id else by_content
        (folder / MANIFEST).write_text(json.dumps(stored, indent=2) + "\n")


def _record(value: object, keys: tuple[str, ...]) -> dict[str, Any]:
    return {key: getattr(value, key) for key in keys}


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
