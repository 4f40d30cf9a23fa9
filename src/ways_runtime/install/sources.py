"""Where a bundle comes from: the package, a path or a URL. An installation remembers which."""

import json
import re
import shutil
import tempfile
import urllib.request
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPException, IncompleteRead, InvalidURL
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from ways_runtime.bundle.bundle import Bundle
from ways_runtime.bundle.starter import SOURCE_RECORD, STARTER, note_followed
from ways_runtime.install.archives import checked_bundle
from ways_runtime.problems import WaysError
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
