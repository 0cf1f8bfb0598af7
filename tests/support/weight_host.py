"""A local stand-in for the host of torchvision's weights, which tests never contact."""

from contextlib import contextmanager
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import torch

from detection import proposals
from detection.faster_rcnn import COCO


class Host(SimpleHTTPRequestHandler):
    def do_HEAD(self):
        self.send_error(405)  # as some proxies do


@contextmanager
def serving_weights(monkeypatch, tmp_path):
    """Yields the folder that it serves. Faster R-CNN's weights are missing until a test puts them there."""
    folder = tmp_path / "host"
    folder.mkdir()
    with HTTPServer(("127.0.0.1", 0), partial(Host, directory=folder)) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(COCO.value, "url", f"http://127.0.0.1:{server.server_port}/coco-00000000.pth")
        monkeypatch.setattr(torch.hub, "get_dir", lambda: str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        proposals._default.cache_clear()
        yield folder
        proposals._default.cache_clear()
        server.shutdown()
