"""Where a bundle comes from: the package, a path or a URL. An installation remembers which."""

import json
import shutil
import tempfile
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from ways_runtime.bundle.bundle import Bundle
from ways_runtime.install.archives import STARTER, checked_bundle
from ways_runtime.problems import WaysError

_RECORD = "source.json"
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_TIMEOUT_SECONDS = 60


@contextmanager
def fetched(source: str | None) -> Iterator[Bundle]:
    """None is the starter."""
    with tempfile.TemporaryDirectory(prefix="ways-download-") as scratch:
        path = Path(source or STARTER)
        if source and _is_url(source):
            path = Path(scratch, "download")
            _download(source, path)
        with checked_bundle(path) as bundle:
            yield bundle


def remember(source: str | None, home: Path) -> None:
    if source and not _is_url(source):
        source = str(Path(source).absolute())
    (home / _RECORD).write_text(json.dumps({"source": source}) + "\n")


def remembered(link: Path) -> str | None:
    try:
        source: str | None = json.loads((link / _RECORD).read_bytes())["source"]
    except (OSError, ValueError, KeyError):
        raise WaysError(
            "no installation here remembers where its bundle came from; run `ways install` with "
            "its URL or path once, or add --project for a project's"
        ) from None
    return source


def _is_url(source: str) -> bool:
    return "://" in source


def _check_private(url: str) -> None:
    """A bundle brings scripts, and its hashes do not stop someone who can change it on the way."""
    parts = urlsplit(url)
    if parts.scheme != "https" and not (parts.scheme == "http" and parts.hostname in _LOOPBACK):
        raise WaysError(f"{url} is not https; use an https URL, or download it and name the file")


class _PrivateRedirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *arguments: Any) -> urllib.request.Request | None:
        _check_private(arguments[-1])
        return super().redirect_request(*arguments)


def _download(url: str, path: Path) -> None:
    try:
        _check_private(url)
        opener = urllib.request.build_opener(_PrivateRedirects)
        with opener.open(url, timeout=_TIMEOUT_SECONDS) as response, path.open("wb") as file:
            shutil.copyfileobj(response, file)
    except (OSError, HTTPException, ValueError) as error:
        raise WaysError(
            f"cannot fetch {url} ({error}); check the address and the network. If it needs a "
            "login, download the file and name that"
        ) from None
