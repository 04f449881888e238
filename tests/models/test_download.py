import hashlib
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import psutil
import pytest
from filelock import FileLock
from huggingface_hub import constants

from semobj.errors import ModelError
from semobj.frontends.cli import main
from semobj.models import embedding
from semobj.models.embedded import download
from semobj.models.embedded.download import CONVERTED_FILE, READY_FILE, DownloadRefused, fetch_default
from semobj.models.embedded.model import EmbeddedModel
from semobj.models.embedded.server import Server
from tests.models.helpers import write_tiny_model

CONTENT = bytes(range(256)) * 400


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        content = self.server.files.get(self.path.rpartition("/")[2])
        start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").rstrip("-"))
        self.send_response(self.server.refusal if content is None else 206 if start else 200)
        self.send_header("ETag", f'"{hashlib.sha256(content or b"").hexdigest()}"')
        self.send_header("Content-Length", len(content or b"") - start)
        self.end_headers()
        if self.command == "GET":
            self.server.starts.append(start)
            self.wfile.write(self.server.in_transit(content[start:]))

    do_GET = do_HEAD

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files, server.starts, server.refusal, server.in_transit = {READY_FILE: CONTENT}, [], 403, bytes
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(constants, "DOWNLOAD_CHUNK_SIZE", 1000)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 10**9)  # more than a socket can wait
        monkeypatch.setattr(download, "_MODEL_BYTES", 10**6)
        yield server
        server.shutdown()


def unplug(hub):
    hub.shutdown()
    hub.server_close()


def test_the_ready_file_is_preferred_and_then_needs_no_network(hub, tmp_path, capsys):
    fetch_default(tmp_path)
    unplug(hub)
    fetch_default(tmp_path)
    assert download.default_file(tmp_path).read_bytes() == CONTENT
    said = capsys.readouterr().err
    assert said.index("downloading ggml-org/SmolLM3-3B-GGUF (1 MB)") < said.index("100%")


def test_the_publishers_weights_are_converted_and_deleted(hub, tmp_path):
    write_tiny_model(tmp_path / "source")
    hub.files = {file.name: file.read_bytes() for file in (tmp_path / "source").iterdir()}
    fetch_default(tmp_path / "models")
    assert download.default_file(tmp_path / "models").read_bytes().startswith(b"GGUF")
    assert {path.name for path in (tmp_path / "models").iterdir()} <= {CONVERTED_FILE, "download.lock"}


def test_an_interrupted_download_resumes(hub, tmp_path, monkeypatch):
    class Interrupted(download._Progress):
        def update(self, n):
            if self.n >= 40_000:
                raise KeyboardInterrupt
            super().update(n)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(download, "_Progress", Interrupted)
        fetch_default(tmp_path)
    assert not download.default_file(tmp_path).exists()
    fetch_default(tmp_path)
    assert hub.starts == [0, 40_000]
    assert download.default_file(tmp_path).read_bytes() == CONTENT


def test_simultaneous_callers_download_once(hub, tmp_path):
    with ThreadPoolExecutor() as pool:
        list(pool.map(fetch_default, [tmp_path] * 3))
    assert hub.starts == [0]


def test_a_damaged_download_is_not_kept(hub, tmp_path):
    hub.in_transit = lambda content: content[::-1]
    with pytest.raises(ModelError, match="arrived damaged"):
        fetch_default(tmp_path)
    hub.in_transit = bytes
    fetch_default(tmp_path)
    assert download.default_file(tmp_path).read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("status", "error"), [(403, DownloadRefused), (404, DownloadRefused), (503, ModelError)]
)
def test_a_refusal_is_told_apart_from_a_failure(hub, tmp_path, status, error):
    hub.files, hub.refusal = {}, status
    with pytest.raises(ModelError, match=f"HTTP {status}") as raised:
        fetch_default(tmp_path)
    assert raised.type is error


def test_no_network(hub, tmp_path):
    unplug(hub)
    with pytest.raises(ModelError, match=r"could not be downloaded.*Check the network"):
        fetch_default(tmp_path)


def test_a_full_disk_is_noticed_first(hub, tmp_path, monkeypatch):
    pytest.importorskip("xllamacpp")
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=1000))
    with pytest.raises(ModelError, match=r"disk space.*SEMOBJ_CACHE"):
        EmbeddedModel(tmp_path).prepare()
    assert not hub.starts


def test_too_little_memory_is_noticed_first(hub, tmp_path, monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=1000))
    with pytest.raises(ModelError, match="of memory"):
        fetch_default(tmp_path)
    assert not hub.starts


def test_fetching_and_removing_from_the_command_line(hub, tmp_path, capsys):
    pytest.importorskip("xllamacpp")
    write_tiny_model(tmp_path / "source")
    hub.files = {file.name: file.read_bytes() for file in (tmp_path / "source").iterdir()}
    hub.files["model_quantized.onnx"] = CONTENT
    cache = tmp_path / "cache"
    try:
        assert main(["fetch"]) == 0
        assert embedding.is_fetched() == embedding.is_supported() and list(cache.glob("prefixes/*.kv"))
        server = Server(cache / "models" / CONVERTED_FILE, cache)
        (cache / "models/mine.gguf").write_text("mine")
        assert main(["remove", "embedding"]) == 0
        assert server.find() and not embedding.is_fetched()
    finally:
        assert main(["remove"]) == 0
    assert not server.find()
    left = [file.name for file in cache.rglob("*") if file.is_file() and file.stat().st_size]
    assert [name for name in left if not name.endswith(".log")] == ["mine.gguf"]
    assert "There is no embedding model to remove." in capsys.readouterr().out


def test_a_download_under_way_is_not_removed(tmp_path, capsys):
    staging = tmp_path / "cache/models" / download.STAGING
    staging.mkdir(parents=True)
    with FileLock(staging.with_name(download.LOCK)):
        assert main(["remove"]) == 1
    assert staging.exists()
    assert "Another process is downloading" in capsys.readouterr().err
