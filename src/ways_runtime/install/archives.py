"""Opening a bundle that may be packed."""

import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ways_runtime.bundle.bundle import Bundle
from ways_runtime.bundle.manifest import MANIFEST, BundleError

STARTER = Path(__file__).with_name("starter.tar.gz")


@contextmanager
def checked_bundle(source: Path) -> Iterator[Bundle]:
    """The bundle in a folder or an archive, once its hashes have been checked."""
    with tempfile.TemporaryDirectory(prefix="ways-bundle-") as scratch:
        bundle = Bundle(_unpacked(source, Path(scratch)) if source.is_file() else source)
        bundle.verify()
        yield bundle


def _unpacked(archive: Path, scratch: Path) -> Path:
    try:
        if zipfile.is_zipfile(archive):
            shutil.unpack_archive(archive, scratch, "zip")
        else:
            untar(archive, scratch)
    except (shutil.ReadError, tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError) as error:
        cause = str(error).partition("\n")[0].rstrip(":")
        raise BundleError(
            f"{archive} cannot be unpacked ({cause}); name a bundle's folder, or a whole .tar.gz "
            "or .zip of one"
        ) from None
    manifests = sorted(scratch.rglob(MANIFEST), key=lambda path: len(path.parts))
    if manifests:
        return manifests[0].parent
    # A code host wraps what a workflow publishes in a zip of its own.
    inside = list(scratch.iterdir())
    if len(inside) == 1 and inside[0].name.endswith(".tar.gz"):
        return _unpacked(inside[0], scratch / "inner")
    raise BundleError(f"{archive} holds no {MANIFEST}; pack `data/bundle` after `dvc repro`")


def untar(archive: Path, scratch: Path) -> None:
    """Makes plain files only. `extractall` cannot be told to do that before Python 3.11.4."""
    with tarfile.open(archive) as tar:
        for member in tar:
            name = Path(member.name)
            if name.is_absolute() or ".." in name.parts:
                raise tarfile.TarError(f"{member.name} lies outside it")
            if (member.isfile() or member.islnk()) and (content := tar.extractfile(member)):
                (scratch / name).parent.mkdir(parents=True, exist_ok=True)
                with (scratch / name).open("wb") as file:
                    shutil.copyfileobj(content, file)
                (scratch / name).chmod(0o755 if member.mode & 0o100 else 0o644)
