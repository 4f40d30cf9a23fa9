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

_WEB_PAGE = (b"<!doctype", b"<html", b"<head", b"<?xml")


@contextmanager
def checked_bundle(source: Path, name: str = "") -> Iterator[Bundle]:
    """The bundle in a folder or an archive, once its hashes have been checked.

    `name` stands for the archive in messages, if it is a download.
    """
    with tempfile.TemporaryDirectory(prefix="ways-bundle-") as scratch:
        bundle = _checked(source, Path(scratch), name or str(source))
        yield bundle


def _checked(source: Path, scratch: Path, name: str) -> Bundle:
    folder = _unpacked(source, scratch, name) if source.is_file() else source
    try:
        bundle = Bundle(folder)
        bundle.verify()
    except BundleError as error:
        raise BundleError(str(error).replace(str(folder), name)) from None
    return bundle


def _unpacked(archive: Path, scratch: Path, name: str) -> Path:
    try:
        if zipfile.is_zipfile(archive):
            with zipfile.ZipFile(archive) as packed:
                packed.extractall(scratch)
        else:
            untar(archive, scratch)
    # zipfile raises RuntimeError for an encrypted file.
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise BundleError(
            f"{name} cannot be unpacked ({_cause(archive, error)}); name a bundle's folder, or a "
            "whole .tar.gz or .zip of one"
        ) from None
    manifests = sorted(scratch.rglob(MANIFEST), key=lambda path: len(path.parts))
    if manifests:
        return manifests[0].parent
    # A code host wraps what a workflow publishes in a zip of its own.
    inside = list(scratch.iterdir())
    if len(inside) == 1 and inside[0].name.endswith(".tar.gz"):
        return _unpacked(inside[0], scratch / "inner", name)
    raise BundleError(f"{name} holds no {MANIFEST}; pack `data/bundle` after `dvc repro`")


def _cause(archive: Path, error: Exception) -> str:
    with archive.open("rb") as file:
        if file.read(1024).lstrip().lower().startswith(_WEB_PAGE):
            return "it is a web page, perhaps one that asks for a login"
    if "encrypted" in str(error):
        return "it is encrypted"
    if isinstance(error, EOFError):
        return "it is cut off"
    return str(error).partition("\n")[0].rstrip(":")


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
