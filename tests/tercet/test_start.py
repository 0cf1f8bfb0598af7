import json
import os
import socket
import subprocess
import sys
import time

from benchmarks.harness import running
from tests.videos import make_video


def tercet(env, *arguments):
    command = [sys.executable, "-m", "tercet", *map(str, arguments)]
    return subprocess.run(command, env={**os.environ, **env}, capture_output=True, text=True, timeout=120)


def status_when(env, condition):
    deadline = time.monotonic() + 180
    while not condition(status := json.loads(tercet(env, "status", "--json").stdout)):
        assert time.monotonic() < deadline, status
        time.sleep(0.5)
    return status


def test_ctrl_c_stops_everything_and_the_next_start_carries_on(own_site, tmp_path):
    # A proposer that cannot load keeps this about cutting, and shows how a failure is reported.
    env = {**own_site, "TERCET_PROPOSER": str(tmp_path / "missing.safetensors")}
    video = make_video(tmp_path / "long.mp4", 900, fps=5)

    with running("start", video, env=env) as site:
        status_when(env, lambda status: any(project["keyframes"] for project in status["projects"]))
    interrupted = status_when(env, bool)

    assert site.process.returncode == 0
    assert interrupted["jobs"]["running"] == 0
    with running("start", video, env=env, port=int(site.url.rsplit(":")[-1])):
        finished = status_when(env, lambda status: status["jobs"]["queued"] + status["jobs"]["running"] == 0)
    assert (finished["projects"][0]["movies"], finished["projects"][0]["keyframes"]) == (1, 900)
    assert finished["jobs"]["failed"] == 1
    assert "missing.safetensors" in tercet(env, "status").stdout


def test_a_busy_port_is_explained(own_site):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = tercet(own_site, "start", "--port", taken.getsockname()[1])

    assert result.returncode == 1
    assert result.stderr.startswith("Error: Cannot listen on 127.0.0.1")


def test_the_site_never_imports_torch(own_site):
    code = "import sys, tercet.wsgi, tercet.urls; sys.exit('torch' in sys.modules)"

    assert subprocess.run([sys.executable, "-c", code], env={**os.environ, **own_site}).returncode == 0
