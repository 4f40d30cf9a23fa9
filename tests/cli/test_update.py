"""A teammate's installation, fed from a server on this machine."""

import base64
import io
import threading
import zipfile
from contextlib import contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from support.files import copy_bundle, write
from support.programs import ways, ways_json
from ways_pipeline.thin import pack_thin
from ways_runtime.bundle.manifest import Manifest
from ways_runtime.bundle.starter import STARTER

pytestmark = pytest.mark.processes

MACRO = "ways/git/commits/macro.sh"


@contextmanager
def serving(handler):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as running:
        threading.Thread(target=running.serve_forever, args=[0.02], daemon=True).start()
        yield f"http://127.0.0.1:{running.server_port}"
        running.shutdown()


@pytest.fixture
def server(tmp_path):
    (tmp_path / "served").mkdir()
    with serving(partial(SimpleHTTPRequestHandler, directory=tmp_path / "served")) as url:
        yield url


def installed():
    return ways_json("status")["bundle"]["id"]


def test_install_from_a_url_then_update_and_roll_back(carried_bundle, server, tmp_path):
    def publish():
        Manifest.read(built).write(built)
        pack_thin(built, tmp_path / "served/ways.tar.gz")
        return Manifest.read(built).id

    built = copy_bundle(carried_bundle, tmp_path / "built")
    first = publish()
    ways("install", f"{server}/ways.tar.gz")
    assert "still the latest" in ways("update").stdout
    assert "no earlier bundle" in ways("update", "--rollback", status=1).stderr

    write(built / MACRO, "echo something else")
    index = built / "ways.json"
    index.write_text(index.read_text().replace("# Flaky tests", "# Unreliable tests"))
    second = publish()
    refused = ways("update", input="", status=1)
    assert "Ways changed: code/testing/flaky" in refused.stdout
    assert MACRO in refused.stdout
    assert installed() == first
    ways("update", input="y\n")
    assert installed() == second
    ways("update", "--rollback")
    assert installed() == first

    (tmp_path / "served/ways.tar.gz").unlink()
    assert "404" in ways("update", status=1).stderr
    assert installed() == first


def test_a_url_that_is_not_https_is_refused(tmp_path):
    assert "is not https" in ways("install", (tmp_path / "b.tar.gz").as_uri(), status=1).stderr


def encrypted_zip():
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("embed-manifest.json", "{}")
        archive.filelist[0].flag_bits |= 1
    return packed.getvalue()


@pytest.mark.parametrize(
    ("content", "missing_bytes", "cause"),
    [
        (STARTER.read_bytes()[:9000], 100, "the download was cut off"),
        (STARTER.read_bytes()[:9000], 0, "it is cut off"),
        (b"\n<!DOCTYPE html><title>Sign in</title>", 0, "asks for a login"),
        (encrypted_zip(), 0, "it is encrypted"),
    ],
    ids=["connection", "file", "login", "encrypted"],
)
def test_a_bad_download_is_named_with_its_cause_and_without_its_token(
    content, missing_bytes, cause
):
    logins = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            logins.append(self.headers["authorization"])
            self.send_response(200)
            self.send_header("content-length", len(content) + missing_bytes)
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_):
            pass

    with serving(Handler) as url:
        private = url.replace("//", "//ci:hush@") + "/ways.tar.gz?access=hush"
        printed = ways("install", private, status=1).output
    assert f"{url}/ways.tar.gz" in printed
    assert cause in printed
    assert "hush" not in printed
    assert logins == [f"Basic {base64.b64encode(b'ci:hush').decode()}"]


@pytest.mark.parametrize("url", ["ftp://ci:hush@localhost/b", "https://ci:hush/x@localhost/b c"])
def test_a_url_that_is_refused_is_shown_without_its_password(url):
    assert "hush" not in ways("install", url, status=1).output
