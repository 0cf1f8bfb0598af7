"""The faults. Each strikes, checks what should happen meanwhile, repairs the damage and awaits recovery."""

import json
import os
import signal
import uuid
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager

from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart

from jobs.models import Job
from tests.faults import disk, material
from tests.faults.checks import expect, expect_fully_cut
from tests.faults.lab import Lab
from tests.faults.material import resume
from tests.faults.scenarios import SCENARIOS
from tests.faults.scenarios.film_project import film
from tests.faults.trap import Trap
from tests.support.harness import wait_until

MOST_STEPS = defaultdict(lambda: 3, train_model=24)  # training reports often, and may be past a checkpoint


@contextmanager
def in_the_middle_of(lab: Lab, kind: str) -> Iterator[Trap]:
    """The block runs while the job is held. The job must then end as if nothing had happened."""
    scenario = SCENARIOS[kind](lab.folder)
    with closing(Trap(lab.database_url, kind, step=lab.dice.randint(1, MOST_STEPS[kind]))) as trap:
        next(scenario)
        trap.wait_until_sprung()
        yield trap
    lab.expect_jobs_done()
    next(scenario, None)


def kill_worker(lab: Lab, kind: str) -> None:
    with in_the_middle_of(lab, kind) as trap:
        worker, _ = lab.process_of(trap.job_id)
        worker.kill()
        trap.close()
        lab.outlast_leases()
        worker.start()
    worker.wait_until_healthy()


def kill_job_process(lab: Lab) -> None:
    """As the kernel does when memory runs out."""
    with in_the_middle_of(lab, "recount_movie") as trap:
        os.kill(lab.process_of(trap.job_id)[1], signal.SIGKILL)


def kill_web(lab: Lab) -> None:
    [web] = lab.site.named("web")
    with lab.hurrying():
        web.kill()
    web.start()
    web.wait_until_healthy()


def kill_postgres(lab: Lab) -> None:
    [web] = lab.site.named("web")
    with in_the_middle_of(lab, "recount_movie"):
        with lab.hurrying():
            lab.site.postgres.kill()
        connection.close()
        expect("the site's health without a database", web.healthy(), False)
        expect("a save without a database", lab.admin.post("/api/projects/lab/answers", b"{}")[0], 503)
        expect("a page without a database", lab.admin.post("/p/lab/", b"")[0], 503)
        lab.site.postgres.start()
        expect("the site's health once the database is back", web.healthy(), True)


def kill_redis(lab: Lab) -> None:
    with lab.hurrying():
        lab.site.redis.kill()
    _work_without_redis(lab)
    lab.site.redis.start()
    _wait_for_listeners(lab)


def hang_redis(lab: Lab) -> None:
    lab.site.redis.freeze()
    _work_without_redis(lab)
    lab.site.redis.thaw()
    _wait_for_listeners(lab)


def _work_without_redis(lab: Lab) -> None:
    name = uuid.uuid4().hex[:8]
    status, _ = lab.admin.post("/api/projects/film/releases", json.dumps({"name": name}).encode())
    expect("asking for a release without Redis", status, 202)
    lab.let_them_work()
    lab.expect_jobs_done()
    expect("the release is frozen", bool(film().releases.get(name=name).sha256), True)


def _wait_for_listeners(lab: Lab) -> None:
    import redis

    with redis.Redis.from_url(lab.site.redis.url) as server:
        workers = len(lab.site.named("worker"))
        wait_until(lambda: server.info("clients")["blocked_clients"] >= workers, "workers to listen again")


def fill_disk(lab: Lab) -> None:
    movie = material.add_uncut(film(), material.write_video(lab.folder / "crowded.mp4", 20))
    with disk.filled(lab.site.data / "media"):
        resume("cut_movie", movie)
        form = encode_multipart(BOUNDARY, {"files": SimpleUploadedFile("more.csv", b"a,1,0,0,1,1,11,0\n")})
        status, _ = lab.admin.post("/api/projects/film/imports", form, MULTIPART_CONTENT)
        expect("an upload to a full disk", status, 507)
        lab.let_them_work()
        material.wait_for_jobs()
        failed = Job.objects.filter(state=Job.State.FAILED).values_list("kind", "error")
        expect("failed jobs", list(failed), [("cut_movie", "The disk is full. Make room, and retry.")])
    resume("cut_movie", movie)
    lab.expect_jobs_done()
    expect_fully_cut(movie, 20)
