"""Scenarios of projects whose subject no proposer knows."""

from collections.abc import Iterator
from pathlib import Path

from django.db.models import Max

from detection.models import Candidates
from detection.unproposed import UNPROPOSED
from jobs.kinds import kind_named
from jobs.models import Job
from pipeline.project_settings import save_settings
from projects.new_project import create_project
from tests.faults import material
from tests.faults.checks import expect
from tests.faults.scenarios.registry import scenario
from training.models import Run

SECONDS = 25


@scenario
def teach_proposer(folder: Path) -> Iterator[None]:
    project = create_project("sty", subject="pig")
    material.bare_movie(project, SECONDS, checked=True)
    # Training takes minutes, so it is cancelled beforehand, for whichever id the run will get.
    last = Run.objects.aggregate(last=Max("pk", default=0))["last"]
    held_back = Job.objects.bulk_create(
        Job(kind="train_model", subject=last + step, queue="training", state=Job.State.CANCELLED)
        for step in range(1, 10)
    )
    kind_named("teach_proposer").enqueue(project)
    yield
    expect("keyframes of each run", [run.settings["keyframes"] for run in project.runs.all()], [SECONDS])
    Job.objects.filter(pk__in=[job.pk for job in held_back]).delete()


@scenario
def replace_proposals(folder: Path) -> Iterator[None]:
    project = create_project("mistaken")
    movie = material.bare_movie(project, SECONDS, checked=False)
    threshold = movie.thresholds.create(model="detr", value=0.5, default=0.5)
    Candidates.objects.bulk_create(
        Candidates(keyframe=keyframe, threshold=threshold, boxes=[]) for keyframe in movie.keyframes.all()
    )
    movie.boxes.filter(time_ms=0).update(confirmed=True)
    project.subject = "pig"
    save_settings(project, {project: ["subject"]})
    yield
    expect("boxes that stay", list(movie.boxes.values_list("time_ms", flat=True)), [0])
    expect("keyframes left to people", movie.keyframes.filter(UNPROPOSED).count(), SECONDS - 1)
