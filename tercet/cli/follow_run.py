"""Sees a training run through from a terminal. It stays a job like any other, and the site shows it."""

import logging
import threading
import time
from contextlib import suppress

from django.db import connection

from jobs.attempts import OUTAGES, Attempt, claim_job, recover_abandoned
from jobs.child import give_way
from jobs.kinds import cancel
from jobs.models import Job
from jobs.runner import run as run_job
from tercet.cli.progress import Progress
from training.models import Run

LOOK_SECONDS = 1


def attend(run: Run, attempt: Attempt | None, progress: Progress) -> None:
    """Trains here, or follows the worker that has the run, until it has ended one way or another."""
    logging.getLogger("jobs.attempts").disabled = True  # the caller says why it failed
    view = _View(run, progress)
    if attempt is None:
        progress.say("Another process has this run. Following it, to take over if that one has died.")
    while (job := run.job) and job.state in (Job.State.QUEUED, Job.State.RUNNING):
        if attempt := attempt or claim_job(job):
            _train_here(job, attempt, view)
            attempt = None
        else:
            view.look()
            time.sleep(LOOK_SECONDS)
            recover_abandoned()
    view.look()


class _View:
    def __init__(self, run: Run, progress: Progress) -> None:
        self._run, self._progress, self._log = run, progress, run.log

    def look(self) -> None:
        now, job = Run.objects.defer("curves").filter(pk=self._run.pk).first(), self._run.job
        if now and job:
            # A long log loses its beginning, so what is new is whatever follows the last line seen.
            last_seen = "".join(self._log.splitlines(keepends=True)[-1:])
            for line in (now.log.rpartition(last_seen)[2] if last_seen else now.log).splitlines():
                self._progress.say(line)
            self._log = now.log
            self._progress.show(now.stage, job.progress, now.seconds_left)


def _train_here(job: Job, attempt: Attempt, view: _View) -> None:
    give_way("training")
    ended = threading.Event()

    def keep_up() -> None:
        while not ended.wait(LOOK_SECONDS):
            try:
                attempt.heartbeat()
                view.look()
            except OUTAGES:
                connection.close()
        connection.close()

    keeper = threading.Thread(target=keep_up, daemon=True)
    keeper.start()
    try:
        run_job(attempt)
    except KeyboardInterrupt:
        with suppress(*OUTAGES):
            cancel(job)
    finally:
        ended.set()
        keeper.join()
