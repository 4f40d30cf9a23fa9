"""A teammate's installation, fed from a server on this machine."""

import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from support.files import write
from support.programs import ways, ways_json
from ways_pipeline.thin import pack_thin
from ways_runtime.bundle.manifest import Manifest

MACRO = "ways/git/commits/macro.sh"


@pytest.fixture
def server(tmp_path):
    (tmp_path / "served").mkdir()
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as running:
        threading.Thread(target=running.serve_forever).start()
        yield f"http://127.0.0.1:{running.server_port}"
        running.shutdown()


def installed():
    return ways_json("status")["bundle"]["id"]


def test_install_from_a_url_then_update_and_roll_back(carried_bundle, server, tmp_path):
    def publish():
        Manifest.read(built).write(built)
        pack_thin(built, tmp_path / "served/ways.tar.gz")
        return Manifest.read(built).id

    built = shutil.copytree(carried_bundle, tmp_path / "built")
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
