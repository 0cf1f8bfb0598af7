import json
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest
from tercet_client import Tercet, TercetError

DROP = None
DONE = 200, {}, {}


@pytest.fixture
def scripted(monkeypatch):
    """A project on a server that gives these replies in turn, and the pauses that the client made."""
    replies, pauses = [], []
    monkeypatch.setattr("tercet_client.connection.time", type("Clock", (), {"sleep": pauses.append}))

    class Handler(BaseHTTPRequestHandler):
        def reply(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if reply := replies.pop(0):
                status, headers, body = reply
                self.send_response(status)
                for header in headers.items():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

        do_GET = do_POST = reply

    def project(*coming):
        replies.extend([DONE, *coming])
        return Tercet(f"http://127.0.0.1:{server.server_port}/", "token", patience=20).project("lab"), pauses

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield project
        server.shutdown()


def test_it_waits_as_long_as_it_is_told_and_asks_again(scripted):
    lab, pauses = scripted((429, {"Retry-After": "7"}, {}), (503, {"Retry-After": "2"}, {}), (200, {}, [1]))
    assert (lab.request("POST", "releases"), pauses) == ([1], [7, 2])


def test_after_a_broken_connection_it_repeats_only_what_is_harmless(scripted):
    lab, _ = scripted(DROP, (502, {}, b"<html>"), (200, {}, [1]), DROP, DONE)
    assert lab.request("GET", "movies") == [1]
    with pytest.raises(TercetError, match="could not be reached"):
        lab.request("POST", "runs")


def test_when_its_patience_ends_it_raises_the_servers_message(scripted):
    lab, pauses = scripted(*[(503, {"Retry-After": "15"}, {"detail": "The database is away."})] * 3)
    with pytest.raises(TercetError, match=r"^The database is away\.$"):
        lab.movies()
    assert pauses == [15, 15]


def test_it_follows_no_redirect_and_says_where_it_led(scripted):
    lab, _ = scripted((301, {"Location": "/elsewhere"}, b""))
    with pytest.raises(TercetError, match="/elsewhere"):
        lab.movies()
