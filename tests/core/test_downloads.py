"""A download is followed through the real client of the hub, from a local host that holds bytes back."""

import queue
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

import pytest
from huggingface_hub import hf_hub_download

from core import downloads
from core.downloads import Download, downloading

SIZE = 25 * 2**20  # the client reads 10 MiB at a time


@pytest.fixture
def hub(monkeypatch):
    """Its address, and an event that lets it send the second half of any file."""
    go_on = Event()

    class Host(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(200)
            for name, value in {"Content-Length": SIZE, "ETag": "a" * 64, "X-Repo-Commit": "b" * 40}.items():
                self.send_header(name, value)
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(bytes(SIZE // 2))
            go_on.wait()
            self.wfile.write(bytes(SIZE // 2))

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    with ThreadingHTTPServer(("127.0.0.1", 0), Host) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", go_on
        server.shutdown()


def test_a_download_says_how_much_of_how_much_has_come_and_when_it_is_over(
    hub, tmp_path, monkeypatch, capsys
):
    (address, go_on), shown = hub, queue.Queue()
    monkeypatch.setattr(downloads, "LOOK_SECONDS", 0.01)
    monkeypatch.setattr(downloads, "_show", shown.put)

    def fetch():
        with downloading("lab/net") as counter:
            options = {"endpoint": address, "cache_dir": tmp_path, "token": False}
            hf_hub_download("lab/net", "model.safetensors", tqdm_class=counter, **options)

    with ThreadPoolExecutor() as pool:
        fetching = pool.submit(fetch)
        midway = next((one for one in iter(shown.get, None) if one.received), None)
        go_on.set()
        fetching.result()

    assert midway.total == SIZE and 0 < midway.received <= SIZE // 2
    assert list(shown.queue)[-1] is None
    assert " of 26 MB" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("download", "words"),
    [
        (Download("lab/net", 300, 4000, None), "Starting to download lab/net"),
        (Download("lab/net", 40e6, 167e6, 41), "40 of 167 MB, about 40 seconds left."),
        (Download("lab/net", 40e6, 1670e6, 600), "40 of 1,670 MB, about 10 minutes left."),
    ],
)
def test_a_download_is_told_in_plain_units(download, words):
    assert words in str(download)
