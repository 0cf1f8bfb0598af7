"""Real processes that share PostgreSQL and a bucket, and no folder."""

import io
import json
import os
import subprocess
import sys
import urllib.request
from contextlib import contextmanager

import psycopg
import pytest

from movies.decoding import frames
from projects.tokens import create_api_token
from tests.releases.imports import LEFT
from tests.storage.sites import EXPORTS, all_exports, all_files, become_empty, fill, tercet
from tests.support.harness import running, wait_until
from tests.support.scenes import WALK
from tests.support.videos import make_video, read_number

TERCET = [sys.executable, "-m", "tercet"]
CSRF = "c" * 32
BUSY = "SELECT 1 FROM jobs_job WHERE state IN ('queued', 'running') AND queue IN ('media', 'labels')"


class Caller:
    """The admin, with the token and the session that they had before the move."""

    def __init__(self, admin):
        self.headers = {
            "Authorization": f"Bearer {create_api_token(admin.user, 'script')}",
            "Cookie": f"sessionid={admin.client.cookies['sessionid'].value}; csrftoken={CSRF}",
            "X-CSRFToken": CSRF,
        }
        self.url = ""

    def fetch(self, route, body=None, kind="application/json", method=None):
        path = route if route.startswith("/") else f"/api/projects/lab/{route}"
        request = urllib.request.Request(
            self.url + path, body, {**self.headers, "Content-Type": kind}, method=method
        )
        with urllib.request.urlopen(request, timeout=120) as response:
            return response.read()

    def post(self, route, **body):
        return json.loads(self.fetch(route, json.dumps(body).encode()))

    def get(self, route):
        return json.loads(self.fetch(route))


@contextmanager
def worker(env):
    with subprocess.Popen([*TERCET, "worker", "--queues", "media,labels"], env=env) as process:
        try:
            yield
        finally:
            process.terminate()


@pytest.mark.django_db(transaction=True)
def test_a_site_moves_to_postgresql_and_a_bucket_works_there_and_moves_back(
    project, own_site, postgres_server, s3_server, settings, tmp_path
):
    admin = fill(project, tmp_path)
    caller, exports, files = Caller(admin), all_exports(admin.client), all_files()
    bucket, key = s3_server.new_bucket(), {"TERCET_SECRET_KEY": settings.SECRET_KEY}
    shared = {"DATABASE_URL": postgres_server.new_database(), "TERCET_BUCKET": f"{bucket}/lab"}

    def machine(name, **more):
        folder = {"TERCET_DATA": str(tmp_path / name), "AWS_ENDPOINT_URL_S3": s3_server.url}
        return {**os.environ, **own_site, **s3_server.environment, **shared, **folder, **more}

    def stored():
        return {entry["Key"] for entry in s3_server.client().list_objects_v2(Bucket=bucket)["Contents"]}

    def let_the_worker_finish():
        with psycopg.connect(shared["DATABASE_URL"], autocommit=True) as database:
            wait_until(lambda: not database.execute(BUSY).fetchone(), "the worker's jobs")

    def state_of(route):
        let_the_worker_finish()
        return caller.get(route)["state"]

    tercet("backup", tmp_path / "there.tar")
    subprocess.run([*TERCET, "restore", tmp_path / "there.tar"], env=machine("web"), check=True)

    # The web server has its key from the backup.
    with running("serve", "--processes", "1", env=machine("web")) as site, worker(machine("worker", **key)):
        caller.url = site.url
        assert {route: caller.fetch(route) for route in EXPORTS} == exports
        before = stored()

        video = make_video(tmp_path / "yard.mp4", 4, fps=10).read_bytes()
        upload = caller.post("uploads", file_name="yard.mp4", size=len(video))["id"]
        caller.fetch(f"uploads/{upload}", video, "application/octet-stream", "PUT")
        movie = caller.post("movies", upload=upload)["id"]
        part = '--x\r\nContent-Disposition: form-data; name="files"; filename="a.csv"\r\n\r\n'
        labels = f"{part}yard,2,{LEFT},{WALK},0\r\n--x--\r\n".encode()
        imported = json.loads(caller.fetch("imports", labels, "multipart/form-data; boundary=x"))["id"]
        assert state_of(f"imports/{imported}") == "previewed"
        caller.post(f"imports/{imported}/confirm")
        assert state_of(f"imports/{imported}") == "imported"
        caller.post("releases", name="v2")
        assert state_of("releases/v2") == "frozen"
        assert b"yard,0002," in caller.fetch("exports/ava.csv?release=v2&split=train")
        assert caller.get(f"movies/{movie}")["done"]["cut"] == 4
        assert read_number(caller.fetch(f"/media/movies/{movie}/2000.jpg")) == 20
        clip = io.BytesIO(caller.fetch(f"/media/movies/{movie}/500-3500.mp4"))
        assert [read_number(frame.rgb()) for frame in frames(clip)] == list(range(5, 35))

        caller.fetch(
            f"/admin/movies/movie/{movie}/delete/", b"asked=yes", "application/x-www-form-urlencoded"
        )
        wait_until(lambda: [name.split("/")[1] for name in stored() - before] == ["releases"], "the deletion")
        subprocess.run([*TERCET, "backup", tmp_path / "back.tar"], env=machine("third", **key), check=True)
        let_the_worker_finish()  # a job that is cut short leaves its scratch files to the next worker
    for folder in ("web/media", "worker/media", "worker/scratch"):
        assert not [path for path in (tmp_path / folder).rglob("*") if path.is_file()]

    become_empty(settings, tmp_path)
    tercet("restore", tmp_path / "back.tar")
    assert all_exports(admin.client) == exports
    assert files.items() < all_files().items()
