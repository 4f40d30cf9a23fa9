"""The starter bundle that the package carries, and whether an installed one has fallen behind."""

import json
import tarfile
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from ways_runtime.bundle.manifest import MANIFEST

STARTER = Path(__file__).parents[1] / "starter.tar.gz"
# In an installed bundle. `source` is where it came from, or null for the starter. The starter's
# also has `followed`: the id of the package's starter when that was last taken, or turned down.
SOURCE_RECORD = "source.json"


@cache
def starter_file(name: str) -> Any:
    """One of its JSON files. Those at the top lie first in the archive, and are quick to reach."""
    with tarfile.open(STARTER) as tar:
        member = next(member for member in tar if member.name == f"bundle/{name}")
        content = tar.extractfile(member)
        assert content
        return json.load(content)


def starter_id() -> str:
    return str(starter_file(MANIFEST)["id"])


def is_starter(link: Path) -> bool:
    return _record(link).get("source", "unknown") is None


def has_fallen_behind(link: Path) -> bool:
    """Whether it is an installed starter that has not yet been offered the package's."""
    return is_starter(link) and _record(link).get("followed") != starter_id()


def note_followed(link: Path) -> None:
    if is_starter(link):
        (link / SOURCE_RECORD).write_text(json.dumps({"source": None, "followed": starter_id()}))


def _record(link: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads((link / SOURCE_RECORD).read_bytes()))
    return {}
