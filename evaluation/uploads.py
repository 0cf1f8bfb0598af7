"""Detections files: taking one in, and the job that scores it."""

import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from django.core.files.uploadedfile import UploadedFile
from django.db.models import QuerySet, RestrictedError

from core.errors import BadInput
from evaluation.models import Score
from formats.memory import check_detections
from jobs.attempts import Attempt
from jobs.kinds import job_kind
from movies.storage.files import copy_out
from movies.storage.removals import arriving, remove
from movies.storage.scratch import scratch_folder
from projects.models import Project
from releases.models import Release

if TYPE_CHECKING:
    import polars as pl

MOST_BYTES = 2 * 10**9
MOST_LINES = 20 * 10**6
LINES_IN_2_GB = 10 * 10**6
LIMITS = f"{MOST_LINES // 10**6} million lines and {MOST_BYTES // 10**9} GB"
TOO_LARGE = f"A detections file may have at most {LIMITS}. Only a keyframe's 50 best detections count."
BUNDLES = {"slowfast": "A SlowFast bundle’s", "mmaction2": "An MMAction2 bundle’s"}


def start_scoring(
    project: Project, file: UploadedFile, release: Release | None, split: str, name: str, bundle: str
) -> Score:
    """A worker reads and scores the file."""
    if release:
        release.check_frozen()
    if bundle and not release:
        raise BadInput("A bundle's ids change as the project does. Choose the release that it was made from.")
    file_name = str(file.name).encode()[-200:].decode(errors="ignore")
    lines = sum(chunk.count(b"\n") or chunk.count(b"\r") for chunk in file.chunks())
    if (file.size or 0) > MOST_BYTES or lines > MOST_LINES:
        raise BadInput(TOO_LARGE)
    if lines > LINES_IN_2_GB:  # the worker checks smaller files, since it may have more memory than the site
        check_detections(file_name, lines)
    upload, name = f"detections/{uuid.uuid4()}", name or file_name
    with arriving(upload, {upload: file}):
        score = project.scores.create(
            release=release, split=split, name=name, file_name=file_name, upload=upload, bundle=bundle
        )
        score_upload.enqueue(score)
    return score


@job_kind("Score detections", queue="labels", priority=-1)
def score_upload(attempt: Attempt, score_id: int) -> None:
    from evaluation.stored_scores import store_score, unbundled
    from releases.dataset import open_dataset

    score = Score.objects.filter(pk=score_id).first()
    if score is None:
        return
    if not score.scored:
        detections = _read(score)
        with open_dataset(score.project, score.release) as dataset:
            if score.bundle:
                detections = unbundled(detections, dataset, score.bundle)
            store_score(score, dataset, detections, attempt.writing)
    remove(score.upload)


def _read(score: Score) -> Iterator["pl.DataFrame"]:
    from formats.ava import check_scorable, detection_batches

    with scratch_folder() as folder:
        path = Path(folder, score.file_name)  # which the reader's messages quote
        copy_out(score.upload, path)
        check_scorable(path)
        yield from detection_batches(path)


def delete_score(score: Score) -> None:
    try:
        score.delete()
    except RestrictedError:
        raise BadInput(
            f"“{score}” is a training run's evaluation, which could not be made again. "
            "It can be deleted once an admin has deleted the run."
        ) from None


def scores_with_state(project: Project) -> QuerySet:
    """Adds `state`, which is scoring, scored or failed, and `error`."""
    scores = project.scores.select_related("release").defer("release__summary")
    return score_upload.with_state(scores, "scoring", "scored")
