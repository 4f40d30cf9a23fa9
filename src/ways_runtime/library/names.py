"""The names of the files that lie beside a way."""

import unicodedata

CHECK = ".check.md"
LOCALES = ".locales.jsonl"
EXAMPLES = ".examples.jsonl"
GOLDEN = ".golden.jsonl"


def fold_name(name: str) -> str:
    """File names as Windows and macOS compare them."""
    return unicodedata.normalize("NFC", name).lower()
