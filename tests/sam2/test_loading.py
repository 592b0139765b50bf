"""Getting the weights and caching the graphs, with a stand-in for the hub on this machine."""

import os
import subprocess
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from parttrack import sam2
from parttrack.sam2 import weights as checkpoint

pytest.importorskip("huggingface_hub")

_LOAD = """
import sys, time
from parttrack import sam2
time.sleep = lambda seconds: None  # the hub's pauses between retries
try:
    {call}
except sam2.ModelUnavailableError as error:
    sys.exit(str(error))
"""


@pytest.fixture
def hub():
    """A server of one file, `content`, which is cut short unless it has the promised length."""

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(server.status)
            self.send_header("X-Repo-Commit", checkpoint.REVISION)
            self.send_header("ETag", '"0123abcd"')
            self.send_header("Content-Length", str(server.length))
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(server.content)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.status, server.length, server.content = 200, 0, b""
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def start(hub, tmp_path):
    """Runs a call in a new process whose caches are empty at first."""
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("HF_") and not name.lower().endswith("_proxy")
    }
    settings = {"HF_HOME": str(tmp_path), "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}"}

    def start(call="sam2.fetch_weights()", **more):
        return subprocess.Popen(
            [sys.executable, "-c", _LOAD.format(call=call)],
            env=inherited | settings | more,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    return start


def test_a_missing_extra_names_its_cure(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert not sam2.weights_are_cached()
    with pytest.raises(sam2.ModelUnavailableError, match=r'pip install "\.\[guided\]"'):
        sam2.fetch_weights()


def test_a_folder_without_the_weights_says_where_to_get_them(tmp_path):
    with pytest.raises(sam2.ModelUnavailableError, match=r"no model\.safetensors in .*https://"):
        sam2.load_network(224, tmp_path)
    (tmp_path / "model.safetensors").write_bytes(b"<html>Please sign in</html>")
    with pytest.raises(sam2.ModelUnavailableError, match=r"damaged.*Replace it with https://"):
        sam2.load_network(224, tmp_path)


@pytest.mark.parametrize("fault", ["offline", "refused", "cut"])
def test_a_failed_download_gives_one_line_and_caches_nothing(hub, start, fault):
    hub.status, hub.length, hub.content = 403 if fault == "refused" else 200, 1000, b"short"
    call = "sam2.fetch_weights(progress=lambda *_: None)"
    _, errors = start(call, HF_HUB_OFFLINE=str(fault == "offline")).communicate()
    assert len(errors.splitlines()) == 1
    assert "could not be downloaded. Check the connection" in errors
    assert start("print(sam2.weights_are_cached())").communicate()[0] == "False\n"


def test_damaged_weights_are_named_and_can_be_fetched_again(hub, start):
    hub.length, hub.content = 5, b"wrong"
    errors = start().communicate()[1]
    assert "156 MB, Apache-2.0" in errors.splitlines()[0]
    Path(errors.split("Delete ")[1].split(" and try again")[0]).unlink()
    assert start("print(sam2.weights_are_cached())").communicate()[0] == "False\n"


def test_two_processes_that_start_together_leave_a_sound_cache(weights, hub, start, tmp_path):
    hub.length, hub.content = sam2.WEIGHTS_BYTES, weights.read_bytes()
    racers = [start("sam2.load_network(224, progress=print)") for _ in range(2)]
    reports = "".join(racer.communicate()[0] for racer in racers)
    assert [racer.returncode for racer in racers] == [0, 0]
    assert f"{sam2.WEIGHTS_BYTES} {sam2.WEIGHTS_BYTES}" in reports
    (stored,) = (tmp_path / "assets" / "parttrack").iterdir()
    with zipfile.ZipFile(stored) as archive:
        assert archive.testzip() is None


def test_a_folder_serves_without_the_hub(weights, hub, start):
    hub.status = 403
    process = start(f"sam2.load_network(224, {str(weights.parent)!r})")
    assert process.communicate() == ("", "")


def test_graphs_are_built_once_and_again_if_damaged(weights, tmp_path, monkeypatch):
    from parttrack.sam2.cache import cached_graphs

    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", tmp_path)
    built = cached_graphs(weights, 224, "int8")
    assert cached_graphs(tmp_path / "unneeded", 224, "int8") == built

    (stored,) = (tmp_path / "parttrack").iterdir()
    with stored.open("r+b") as file:
        file.seek(10_000_000)
        file.write(b"a stray write")
    assert cached_graphs(weights, 224, "int8") == built
    assert cached_graphs(tmp_path / "unneeded", 224, "int8") == built

    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", stored / "not a folder")
    assert cached_graphs(weights, 224, "int8") == built
