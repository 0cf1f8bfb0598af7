"""Takes in an outside model's detections, as a job. Nothing shows or is replaced until all is stored."""

from functools import partial
from pathlib import Path
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from core.errors import BadInput
from db.bulk import unused_id
from jobs.attempts import Attempt
from jobs.kinds import job_kind
from movies.storage.files import copy_out
from movies.storage.removals import arriving, remove
from movies.storage.scratch import scratch_folder
from projects.models import Project, lock_project
from releases.imports.tasks import LONGEST_FILE_NAME, MOST_UPLOAD_MEGABYTES
from training.models import Prediction, Push
from training.prediction.names import TABLE, check_threshold
from training.prediction.stored import store

MOST_BYTES = MOST_UPLOAD_MEGABYTES * 2**20
TOO_LARGE = f"The file is larger than {MOST_UPLOAD_MEGABYTES:,} MB. Push some movies, and then add the rest."
MOST_NOTES = 20


def start_push(project: Project, file: UploadedFile, **choices: Any) -> Push:
    push = Push(project=project, file_name=str(file.name), **choices)
    check_threshold(push.threshold)
    if len(push.file_name.encode()) > LONGEST_FILE_NAME:
        raise BadInput("The file's name is too long. Shorten it.")
    if (file.size or 0) > MOST_BYTES:
        raise BadInput(TOO_LARGE)
    push.pk = unused_id(push)
    with arriving(push.upload_name, {push.upload_name: file}):
        push.save(force_insert=True)
        read_push.enqueue(push)
    return push


def pushes_of(project: Project) -> QuerySet:
    """Adds `state`, which is reading, finished or failed, `error`, and how many `movies` each covers."""
    movies = Count("predictions", filter=Q(predictions__finished__isnull=False))
    pushes = project.pushes.annotate(movies=movies).order_by("-pk")
    return read_push.with_state(pushes, "reading", "finished")


@job_kind("Read pushed detections", queue="labels")
def read_push(attempt: Attempt, push_id: int) -> None:
    push = Push.objects.filter(pk=push_id, finished=None).select_related("project").first()
    if push is None:
        return
    with attempt.writing():
        push.predictions.all().delete()  # what an interrupted attempt left
    with scratch_folder() as folder:
        (path := folder / "upload" / push.file_name).parent.mkdir()
        copy_out(push.upload_name, path)
        try:
            notes = _store(attempt, push, path, folder / TABLE)
        except BadInput:
            with attempt.writing():
                push.predictions.all().delete()
            raise
    with attempt.writing():
        _publish(push, notes)


def _store(attempt: Attempt, push: Push, path: Path, table: Path) -> list[str]:
    from training.pushed.reader import Detections

    detections = Detections(push, path)
    for done, (movie, rows) in enumerate(detections.movies()):
        rows.write_parquet(table)
        with attempt.writing():
            prediction = push.predictions.create(movie=movie, threshold=push.threshold)
        size = store(prediction, table, partial(attempt.report, done / detections.count))
        Prediction.objects.filter(pk=prediction.pk).update(sizes={TABLE: size})
    return detections.notes[:MOST_NOTES]


@transaction.atomic
def _publish(push: Push, notes: list[str]) -> None:
    lock_project(push.project_id)
    now, others = timezone.now(), push.project.pushes.filter(name=push.name).exclude(pk=push.pk)
    if not Push.objects.filter(pk=push.pk).update(finished=now, notes=notes):
        return
    push.predictions.update(finished=now)
    if push.add:
        kept = Prediction.objects.filter(push__in=others, finished__isnull=False)
        kept.exclude(movie__in=push.predictions.values("movie")).update(push=push, threshold=push.threshold)
    replaced = (
        pushes_of(push.project)
        .filter(pk__in=others)
        .filter(Q(state="finished") | Q(state="failed", pk__lt=push.pk))
    )
    others.filter(pk__in=list(replaced.values_list("pk", flat=True))).delete()
    remove(push.upload_name)
