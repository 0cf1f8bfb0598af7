"""A deployment with people at work on it. Import it only once Django has started."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from random import Random
from typing import Any

from django.contrib.auth.models import User
from django.db.models.functions import Now

from assistant import decisions
from assistant.models import Assistant
from consensus.models import Truth
from jobs.models import Job
from movies.models import Movie
from pipeline.recount import recount_later
from projects.models import Membership, Preset, Project, Role
from projects.new_project import create_project
from tests.faults import checks, material
from tests.faults.composed import Deployment, Replica
from tests.faults.crew import Acknowledged, Annotator, Member, Reviewer, Visitor
from tests.support.harness import family, wait_until

ANNOTATORS = 4
# One slow annotator, whom this much footage keeps busy for most of the run.
ASSISTED_SECONDS, ASSISTED_PAUSE_SECONDS = 240, 6


class Lab:
    def __init__(self, site: Deployment, folder: Path, seed: int, quick: bool) -> None:
        self.site, self.folder, self.quick = site, folder, quick
        self.seed, self.dice = seed, Random(seed)
        self.database_url = site.environment("web")["DATABASE_URL"]
        self.project = create_project("lab", gold_share=0)
        self.admin = Visitor(User.objects.create_superuser("admin"), site.port)
        self.annotators = [
            Annotator(self._join(self.project, f"simulated{number}"), "lab", seed)
            for number in range(ANNOTATORS)
        ]
        edited = material.bare_movie(create_project("edited"), 30, checked=True)
        self.reviewer = Reviewer(self._join(edited.project, "reviewer", Role.REVIEWER), edited, seed)
        self.crew: list[Member] = [*self.annotators, self.reviewer]
        self.assisted: Project | None = None
        material.bare_movie(self.project, 60, checked=False)
        for member in self.crew:
            member.start()

    def _join(self, project: Project, name: str, role: Role = Role.ANNOTATOR) -> Visitor:
        user = User.objects.create_user(name)
        Membership.objects.create(project=project, user=user, role=role)
        return Visitor(user, self.site.port)

    def bring_in_assistant(self) -> None:
        """From now on it chooses one more annotator's questions, and is fitted again as they answer."""
        self.assisted = create_project("assisted", whole_scene=True, preset=Preset.SOLO, gold_share=0)
        material.add_cut(self.assisted, material.write_video(self.folder / "field.mp4", ASSISTED_SECONDS))
        decisions.turn(self.assisted, on=True)
        visitor = self._join(self.assisted, "assisted")
        self.crew.append(Annotator(visitor, "assisted", self.seed, ASSISTED_PAUSE_SECONDS))
        self.crew[-1].start()
        self.expect_jobs_done()

    def acknowledged(self) -> list[Acknowledged]:
        """The answers, without the edits."""
        return [each for member in self.crew if member is not self.reviewer for each in member.acknowledged]

    def let_them_work(self) -> None:
        """Until a few more submissions have been acknowledged."""
        enough = len(self.acknowledged()) + self.dice.randint(2, 5)

        def worked() -> bool:
            for member in self.crew:
                checks.expect(f"errors met by {member.visitor.user}", member.problems, [])
            if sum(annotator.idle for annotator in self.annotators) > 1:
                material.bare_movie(self.project, 60, checked=False)
                for annotator in self.annotators:
                    annotator.idle = False
            return len(self.acknowledged()) >= enough

        wait_until(worked, "annotators' answers")

    @contextmanager
    def hurrying(self) -> Iterator[None]:
        """Nobody pauses, so that requests are under way whenever the blow falls."""
        for member in self.crew:
            member.hurried.set()
        self.let_them_work()
        yield
        for member in self.crew:
            member.hurried.clear()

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
        """Sends everyone home, and takes stock."""
        ground_truth = Truth.objects.filter(box__movie__project=self.project)
        while not ground_truth.exists():
            self.let_them_work()
        for member in self.crew:
            member.leaving.set()
        wait_until(lambda: not any(member.is_alive() for member in self.crew), "the last receipts")
        self.expect_jobs_done()
        edits = checks.account_for_edits(self.reviewer)
        before, labels = checks.outcomes(), ground_truth.count()
        ground_truth.delete()
        Truth.objects.filter(box__movie=self.reviewer.movie).delete()
        recount_later(Movie.objects.all())
        self.expect_jobs_done()
        return {
            "answers": checks.account_for(self.acknowledged()),
            "edits": edits,
            "assistant": self.assisted
            and checks.account_for_assistant(Assistant.objects.get(project=self.assisted)),
            "errors": [problem for member in self.crew for problem in member.problems],
            "labels": labels,
            "changed_by_rebuilding": len(before ^ checks.outcomes()),
            "jobs_done": Job.objects.filter(state=Job.State.DONE).count(),
        }
