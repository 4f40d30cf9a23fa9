"""Installed bundles. Each is a folder of its own, reached by a link that is swapped in one step."""

import os
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from ways_runtime.bundle.bundle import Bundle
from ways_runtime.bundle.manifest import MANIFEST, BundleError
from ways_runtime.places import Places

_OWN_PREFIX = "ways-installed-"


@contextmanager
def checked_bundle(source: Path) -> Iterator[Bundle]:
    """The bundle in a folder or an archive, once its hashes have been checked."""
    with tempfile.TemporaryDirectory(prefix="ways-bundle-") as scratch:
        bundle = Bundle(_unpacked(source, Path(scratch)) if source.is_file() else source)
        bundle.verify()
        yield bundle


def scripts_in(bundle: Bundle) -> list[str]:
    """All that might run: what the hook starts, and what those may call."""
    return [
        name
        for name in bundle.manifest.files
        if name.lower().endswith(".sh") or (bundle.folder / name).stat().st_mode & 0o100
        if name.startswith("ways/")
    ]


def put_in_place(bundle: Bundle, places: Places, link: Path) -> None:
    """Only the files that the manifest lists, since only those were checked."""
    with _changing(places):
        home = Path(tempfile.mkdtemp(dir=places.bundles, prefix=_OWN_PREFIX))
        for name in (*bundle.manifest.files, MANIFEST):
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(bundle.folder / name, home / name)
        fresh = places.bundles / "link"
        fresh.symlink_to(home.relative_to(link.parent))
        fresh.replace(link)


def remove(places: Places, link: Path) -> None:
    if link.is_symlink():
        with _changing(places):
            link.unlink()


@contextmanager
def _changing(places: Places) -> Iterator[None]:
    """Afterwards, whatever no link reaches is deleted: an old bundle, or half of a new one."""
    places.bundles.mkdir(parents=True, exist_ok=True)
    with FileLock(places.bundles / "lock"):
        (places.bundles / "link").unlink(missing_ok=True)
        try:
            yield
        finally:
            linked = {os.path.realpath(link) for link in places.data.glob("bundle*")}
            for home in places.bundles.glob(f"{_OWN_PREFIX}*"):
                if os.path.realpath(home) not in linked:
                    shutil.rmtree(home, ignore_errors=True)


def _unpacked(archive: Path, scratch: Path) -> Path:
    try:
        if zipfile.is_zipfile(archive):
            shutil.unpack_archive(archive, scratch, "zip")
        else:
            shutil.unpack_archive(archive, scratch, "tar", filter="data")
    except (shutil.ReadError, tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise BundleError(
            f"{archive} cannot be unpacked ({error}); name a bundle's folder, or a whole .tar.gz "
            "or .zip of one"
        ) from None
    if manifests := sorted(scratch.rglob(MANIFEST), key=lambda path: len(path.parts)):
        return manifests[0].parent
    # A code host wraps what a workflow publishes in a zip of its own.
    if len(inside := list(scratch.iterdir())) == 1 and inside[0].name.endswith(".tar.gz"):
        return _unpacked(inside[0], scratch / "inner")
    raise BundleError(f"{archive} holds no {MANIFEST}; pack `data/bundle` after `dvc repro`")
