"""The thin bundle: an archive of all that `ways install` cannot make again."""

import gzip
import shutil
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path

from ways_runtime.bundle.manifest import Manifest
from ways_runtime.bundle.recipe import RECIPE
from ways_runtime.embedding.encoder import MULTILINGUAL_LANES, TOKENIZER, WEIGHTS
from ways_runtime.embedding.vectors import EXAMPLE_FILES, VECTOR_FILES


def pack_thin(bundle: Path, archive: Path) -> None:
    manifest = Manifest.read(bundle)
    with tempfile.TemporaryDirectory() as scratch:
        thin = Path(scratch)
        for name in manifest.files.keys() - set(_left_out(manifest)):
            (thin / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(bundle / name, thin / name)
        manifest.write(thin, keep_id=True)
        with (
            archive.open("wb") as file,
            gzip.GzipFile("", "wb", fileobj=file, mtime=0) as packed,
            tarfile.open(fileobj=packed, mode="w") as tar,
        ):
            tar.add(thin, "bundle", filter=_anonymous)


def _left_out(manifest: Manifest) -> Iterator[str]:
    for lane in manifest.lanes:
        yield f"ways-corpus-{lane}.jsonl"  # It is for people, and the runtime never reads it.
        if f"{lane}/{RECIPE}" in manifest.files:
            yield from (f"{lane}/{WEIGHTS}", f"{lane}/{TOKENIZER}")
        # Everyone needs the English vectors at once. Few need the others, which are the larger.
        if lane in MULTILINGUAL_LANES:
            yield from (f"{lane}/{name}" for name in (*VECTOR_FILES, *EXAMPLE_FILES))


def _anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
    """With no owner or time, the same bundle always packs to the same bytes."""
    member.uid = member.gid = member.mtime = 0
    member.uname = member.gname = ""
    member.mode = 0o755 if member.mode & 0o100 else 0o644
    return member
