"""Does the work that requests leave to a worker, in this process, and notes what each kind cost in all."""

import time

import click
from django.db import connection

from benchmarks.doors.floors import Floors
from benchmarks.doors.metered import Counter
from benchmarks.doors.timings import Timing, Timings
from jobs.attempts import claim
from jobs.kinds import kind_named
from jobs.models import Job
from jobs.runner import run


def time_jobs(timings: Timings, floors: Floors, queue: str = "labels") -> None:
    baselines = {
        "cut_movie": floors.one_pass,
        "freeze_release": floors.answers,
        "recount_movie": floors.answers,
        "compute_statistics": floors.truth,
        "score_upload": floors.detections_file,
        "run_import": floors.insert,
    }
    while attempt := claim(queue):
        kind = kind_named(Job.objects.get(pk=attempt.job_id).kind)
        door, counter = f"job: {kind.title}", Counter()
        wall_s, cpu_s, queries, _ = timings.doors.get(door, (0, 0, 0, None))
        wall_s, cpu_s = wall_s - time.perf_counter(), cpu_s - time.process_time()
        with connection.execute_wrapper(counter):
            run(attempt)
        wall_s, cpu_s = wall_s + time.perf_counter(), cpu_s + time.process_time()
        timings.doors[door] = Timing(wall_s, cpu_s, queries + counter.statements, baselines.get(kind.name))
    if failed := Job.objects.filter(state=Job.State.FAILED).first():
        raise click.ClickException(f"{failed}: {failed.error}")
