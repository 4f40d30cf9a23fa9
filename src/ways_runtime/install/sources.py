"""Where a bundle comes from: the package, a folder, an archive or a URL."""

import json
import re
import shutil
import tarfile
import tempfile
import urllib.request
import zipfile
import zlib
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPException, IncompleteRead, InvalidURL
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from ways_runtime.bundle.bundle import Bundle
from ways_runtime.bundle.manifest import MANIFEST
from ways_runtime.bundle.starter import SOURCE_RECORD, STARTER, note_followed
from ways_runtime.problems import BundleError, WaysError
from ways_runtime.text.secrets import mask_secrets

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_TIMEOUT_SECONDS = 60


@contextmanager
def fetched(source: str | None) -> Iterator[Bundle]:
    """None is the starter."""
    with tempfile.TemporaryDirectory(prefix="ways-download-") as scratch:
        path, name = Path(source or STARTER), ""
        if source and _is_url(source):
            path, name = Path(scratch, "download"), _shown(source)
            _download(source, path)
        with checked_bundle(path, name) as bundle:
            yield bundle


def remember(source: str | None, home: Path) -> None:
    if source and not _is_url(source):
        source = str(Path(source).absolute())
    (home / SOURCE_RECORD).write_text(json.dumps({"source": source}) + "\n")
    note_followed(home)


def remembered(link: Path) -> str | None:
    try:
        source: str | None = json.loads((link / SOURCE_RECORD).read_bytes())["source"]
    except (OSError, ValueError, KeyError):
        raise WaysError(
            "no installation here remembers where its bundle came from; run `ways install` with "
            "its URL or path once, or add --project for a project's"
        ) from None
    return source


def _is_url(source: str) -> bool:
    return "://" in source


def _shown(url: str) -> str:
    """Without its login and its query, either of which may hold a token."""
    scheme, _, rest = url.partition("://")
    return mask_secrets(f"{scheme}://{re.split('[?#]', rest.rpartition('@')[2])[0]}")


def _check_private(url: str) -> None:
    """A bundle brings scripts, and its hashes do not stop someone who can change it on the way."""
    parts = urlsplit(url)
    if parts.scheme != "https" and not (parts.scheme == "http" and parts.hostname in _LOOPBACK):
        raise WaysError(
            f"{_shown(url)} is not https; use an https URL, or download it and name the file"
        )


class _PrivateRedirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *arguments: Any) -> urllib.request.Request | None:
        _check_private(arguments[-1])
        return super().redirect_request(*arguments)


def _request(url: str) -> urllib.request.Request:
    """A login in the URL becomes a header, which no redirect takes to another server."""
    parts = urlsplit(url)
    login, _, host = parts.netloc.rpartition("@")
    request = urllib.request.Request(parts._replace(netloc=host).geturl())
    if login:
        pair = unquote(login if ":" in login else f"{login}:")
        request.add_unredirected_header(
            "Authorization", f"Basic {b64encode(pair.encode()).decode()}"
        )
    return request


def _download(url: str, path: Path) -> None:
    try:
        _check_private(url)
        opener = urllib.request.build_opener(_PrivateRedirects)
        with opener.open(_request(url), timeout=_TIMEOUT_SECONDS) as reply, path.open("wb") as file:
            shutil.copyfileobj(reply, file)
            if reply.length:
                raise IncompleteRead(b"")
        return
    except IncompleteRead:
        cause = "the download was cut off"
    # These two quote the address.
    except (InvalidURL, ValueError):
        cause = "it is not a valid URL"
    except (OSError, HTTPException) as error:
        cause = str(error)
    raise WaysError(
        f"cannot fetch {_shown(url)} ({cause}); check the address and the network. If it needs a "
        "login, download the file and name that"
    )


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
