"""Detections files: taking one in, and the job that scores it."""

import shutil
import uuid
from pathlib import Path
from typing import TYPE_CHECKING

from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import QuerySet

from evaluation.models import Score
from formats.errors import BadInput
from jobs.attempts import Attempt
from jobs.kinds import job_kind
from movies.storage.removals import remove
from movies.storage.scratch import scratch_folder
from projects.models import Project
from releases.models import Release

if TYPE_CHECKING:
    from formats.annotations import Annotations

MOST_BYTES = 2 * 10**9
MOST_LINES = 20 * 10**6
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
    if (file.size or 0) > MOST_BYTES or sum(chunk.count(b"\n") for chunk in file.chunks()) > MOST_LINES:
        raise BadInput(TOO_LARGE)
    file_name = str(file.name).encode()[-200:].decode(errors="ignore")
    upload = default_storage.save(f"detections/{uuid.uuid4()}", file)
    with transaction.atomic():
        score = project.scores.create(
            release=release,
            split=split,
            name=name or file_name,
            file_name=file_name,
            upload=upload,
            bundle=bundle,
        )
        score_upload.enqueue(score)
    return score


@job_kind("Score detections", queue="labels", priority=-1)
def score_upload(attempt: Attempt, score_id: int) -> None:
    from evaluation.bundled import unbundled
    from evaluation.scoring import store_score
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


def _read(score: Score) -> "Annotations":
    from formats.ava import read_detections

    with scratch_folder() as folder:
        path = Path(folder, score.file_name)  # which the reader's messages quote
        with default_storage.open(score.upload) as stored, path.open("wb") as copy:
            shutil.copyfileobj(stored, copy)
        return read_detections(path)


def scores_with_state(project: Project) -> QuerySet:
    """Adds `state`, which is scoring, scored or failed, and `error`."""
    scores = project.scores.select_related("release").defer("release__summary")
    return score_upload.with_state(scores, "scoring", "scored")
