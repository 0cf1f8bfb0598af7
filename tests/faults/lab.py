"""A deployment with people at work on it. Import it only once Django has started."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from random import Random
from typing import Any

from django.contrib.auth.models import User
from django.db.models.functions import Now

from consensus.models import Truth
from jobs.models import Job
from movies.models import Movie
from pipeline.recount import recount_later
from projects.models import Membership, Role
from projects.new_project import create_project
from tests.faults import checks, material
from tests.faults.composed import Deployment, Replica
from tests.faults.crew import Acknowledged, Annotator, Visitor
from tests.support.harness import family, wait_until

ANNOTATORS = 4


class Lab:
    def __init__(self, site: Deployment, folder: Path, seed: int, quick: bool) -> None:
        self.site, self.folder, self.quick = site, folder, quick
        self.dice = Random(seed)
        self.database_url = site.environment("web")["DATABASE_URL"]
        self.project = create_project("lab", gold_share=0)
        self.admin = Visitor(User.objects.create_superuser("admin"), site.port)
        self.crew = []
        for number in range(ANNOTATORS):
            user = User.objects.create_user(f"simulated{number}")
            Membership.objects.create(project=self.project, user=user, role=Role.ANNOTATOR)
            self.crew.append(Annotator(Visitor(user, site.port), "lab", seed))
        material.bare_movie(self.project, 60, checked=False)
        for annotator in self.crew:
            annotator.start()

    def acknowledged(self) -> list[Acknowledged]:
        return [each for annotator in self.crew for each in annotator.acknowledged]

    def let_them_work(self) -> None:
        """Until a few more submissions have been acknowledged."""
        enough = len(self.acknowledged()) + self.dice.randint(2, 5)

        def worked() -> bool:
            for annotator in self.crew:
                checks.expect(f"errors met by {annotator.visitor.user}", annotator.problems, [])
            if sum(annotator.idle for annotator in self.crew) > 1:
                material.bare_movie(self.project, 60, checked=False)
                for annotator in self.crew:
                    annotator.idle = False
            return len(self.acknowledged()) >= enough

        wait_until(worked, "annotators' answers")

    @contextmanager
    def hurrying(self) -> Iterator[None]:
        """Nobody pauses, so that requests are under way whenever the blow falls."""
        for annotator in self.crew:
            annotator.hurried.set()
        self.let_them_work()
        yield
        for annotator in self.crew:
            annotator.hurried.clear()

    def process_of(self, job_id: int) -> tuple[Replica, int]:
        """The worker that is running it, and the id of the job's own process, which is in its log."""
        for worker in self.site.named("worker"):
            latest = re.findall(rf"INFO \[(\d+)\] Job {job_id} (\w+)", worker.log())[-1:]
            for pid, event in latest:
                if event == "started" and int(pid) in family(worker.process.pid):
                    return worker, int(pid)
        raise checks.Broken(f"No worker's log says that it is running job {job_id}.")

    def outlast_leases(self) -> None:
        """For running jobs whose worker is dead. The quick run moves their leases on instead of waiting."""
        if self.quick:
            Job.objects.filter(state=Job.State.RUNNING).update(lease_ends=Now())

    def expect_jobs_done(self) -> None:
        material.wait_for_jobs()
        failed = Job.objects.filter(state=Job.State.FAILED)
        checks.expect("failed jobs", list(failed.values_list("title", "error")), [])

    def close(self) -> dict[str, Any]:
        """Sends the annotators home, and takes stock."""
        ground_truth = Truth.objects.filter(box__movie__project=self.project)
        while not ground_truth.exists():
            self.let_them_work()
        for annotator in self.crew:
            annotator.leaving.set()
        wait_until(lambda: not any(annotator.is_alive() for annotator in self.crew), "the last receipts")
        self.expect_jobs_done()
        before, labels = checks.outcomes(), ground_truth.count()
        ground_truth.delete()
        recount_later(Movie.objects.all())
        self.expect_jobs_done()
        return {
            "answers": checks.account_for(self.acknowledged()),
            "errors": [problem for annotator in self.crew for problem in annotator.problems],
            "labels": labels,
            "changed_by_rebuilding": len(before ^ checks.outcomes()),
            "jobs_done": Job.objects.filter(state=Job.State.DONE).count(),
        }
