"""The names of the files that lie beside a way."""

import unicodedata
from pathlib import Path

CHECK = ".check.md"
LOCALES = ".locales.jsonl"
EXAMPLES = ".examples.jsonl"
GOLDEN = ".golden.jsonl"
GOLDEN_NONE = "golden-none.jsonl"


def fold_name(name: str) -> str:
    """File names as Windows and macOS compare them."""
    return unicodedata.normalize("NFC", name).lower()


def sidecar_stem(name: str) -> str:
    """The name of a file of guidance, without its extensions."""
    return Path(name).stem.removesuffix(".instructions")


def sidecar(guidance: Path, suffix: str) -> Path:
    return guidance.with_name(sidecar_stem(guidance.name) + suffix)


def sidecar_names(guidance: Path, suffix: str) -> list[str]:
    """Folded. Beside `x.instructions.md`, people write the sidecar's name in both ways."""
    return [fold_name(stem + suffix) for stem in (sidecar_stem(guidance.name), guidance.stem)]
