import json
import os
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from tests.support.harness import running, wait_until
from tests.support.videos import make_video

NO_JOB_LEFT = "SELECT 1 WHERE NOT EXISTS (SELECT 1 FROM jobs_job WHERE state IN ('queued', 'running'))"


def tercet(env, *arguments):
    command = [sys.executable, "-m", "tercet", *map(str, arguments)]
    return subprocess.run(command, env={**os.environ, **env}, capture_output=True, text=True, timeout=300)


def status(env):
    return json.loads(tercet(env, "status", "--json").stdout)


def wait_for_row(env, query):
    """Asks the database itself: a `tercet status` for each look would slow down the work that is awaited."""
    with closing(sqlite3.connect(Path(env["TERCET_DATA"], "tercet.sqlite3"), timeout=60)) as database:
        wait_until(lambda: database.execute(query).fetchall(), query)


def test_stopping_costs_no_job_a_crash_where_terminate_kills_outright(own_site, tmp_path, capfd):
    as_on_windows = "from multiprocessing.process import BaseProcess as P; P.terminate = P.kill"
    (tmp_path / "sitecustomize.py").write_text(as_on_windows)
    env = {**own_site, "TERCET_PROPOSER": str(tmp_path / "missing.safetensors")}
    env["PYTHONPATH"] = f"{tmp_path}{os.pathsep}{env['PYTHONPATH']}"

    with running("start", make_video(tmp_path / "long.mp4", 300, fps=2), env=env):
        wait_for_row(env, "SELECT 1 FROM jobs_job WHERE state = 'running'")

    assert status(env)["jobs"]["running"] == 0
    assert "Check TERCET_PROPOSER" in capfd.readouterr().err


def test_ctrl_c_stops_everything_and_the_next_start_carries_on(own_site, tmp_path):
    # A proposer that cannot load keeps this about cutting, and shows how a failure is reported.
    env = {**own_site, "TERCET_PROPOSER": str(tmp_path / "missing.safetensors")}
    video = make_video(tmp_path / "long.mp4", 300, fps=2)

    with running("start", video, env=env) as site:
        wait_for_row(env, "SELECT 1 FROM movies_keyframe")
    interrupted = status(env)

    assert site.process.returncode == 0
    assert interrupted["jobs"]["running"] == 0
    with running("start", video, env=env, port=int(site.url.rsplit(":")[-1])):
        wait_for_row(env, NO_JOB_LEFT)
    finished = status(env)
    assert (finished["projects"][0]["movies"], finished["projects"][0]["keyframes"]) == (1, 300)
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
