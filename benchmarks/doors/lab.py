"""A lab's project with one of everything, and the files that its people would bring."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from django.contrib.auth.models import User
from django.core.files import File
from django.core.files.storage import default_storage
from django.db.models import F

from benchmarks.exchange import simulate
from benchmarks.scores import detect
from benchmarks.simulated_project import build
from detection.models import Box
from evaluation.uploads import start_scoring
from formats.ava import write_ava
from jobs.models import Job
from movies.files import source_name, still_name
from movies.models import Keyframe, Movie
from projects.models import Project
from quality.summaries import behind, refresh
from quality.totals import project_counts
from releases.dataset import open_dataset
from releases.freeze import freeze_now
from tests.support.scenes import cut_movie, drain, place_people
from tests.support.videos import make_video
from tests.training.finished import finished_prediction, finished_run

SLUG, RELEASE = "lab", "v1"
VIDEO_SIZE, VIDEO_FPS = (640, 360), 25
VIDEO_SECONDS_PER_MOVIE = 3


@dataclass(frozen=True)
class Lab:
    folder: Path  # of the files below
    project: Project
    admin: User
    filmed: Movie  # the only one with real footage
    seed: int
    size: dict[str, int]

    def file(self, name: str) -> Path:
        """One of video.mp4, labels.csv (to import), truth.csv and detections.csv."""
        return self.folder / name


def furnish(folder: Path, movies: int, seed: int) -> Lab:
    folder.mkdir()
    build(SLUG, movies, seed=seed)
    project = Project.objects.get()
    _scatter_boxes()
    project.movies.filter(pk__in=list(project.movies.values_list("pk", flat=True))[::4]).update(split="val")
    filmed = place_people(cut_movie(project, write_video(folder / "filmed.mp4", 6, seed)))
    _share_footage(filmed)
    for movie_id in behind(project):
        refresh(movie_id)

    release = freeze_now(project, RELEASE)
    with open_dataset(project, release) as dataset, (folder / "truth.csv").open("wb") as file:
        file.writelines(write_ava(batch.drop_nulls("action_id") for batch in dataset.batches()))
    size: dict[str, Any] = project_counts(project) | {"detections": detect(folder / "detections.csv")}
    with (folder / "detections.csv").open("rb") as file:
        upload: Any = File(file, "detections.csv")
        start_scoring(project, upload, release, "val", "", "")
    drain("labels")
    finished_prediction(finished_run(project, release), filmed)
    simulate(folder / "labels.csv", movies, seed)
    write_video(folder / "video.mp4", VIDEO_SECONDS_PER_MOVIE * movies, seed + 1)
    assert not Job.objects.exclude(state=Job.State.DONE).exists()

    admin = User.objects.create(username="admin", is_superuser=True, is_staff=True)
    counts = {name: size[name] for name in ("movies", "keyframes", "boxes", "labels", "detections")}
    return Lab(folder, project, admin, filmed, seed, counts)


def write_video(path: Path, seconds: int, seed: int) -> Path:
    """A pan over blots of colour."""
    width, height = VIDEO_SIZE
    blots = np.random.default_rng(seed).integers(0, 256, (height // 24, width // 12, 3), np.uint8)
    scene = cv2.resize(blots, (2 * width, height), interpolation=cv2.INTER_CUBIC)
    return make_video(
        path,
        seconds,
        VIDEO_FPS,
        VIDEO_SIZE,
        draw=lambda number: scene[:, abs(number % (2 * width) - width) :][:, :width],
        options={"preset": "ultrafast", "crf": "26", "g": "50"},
    )


def _scatter_boxes() -> None:
    """The simulation puts everyone in one place, and statistics would count them as one."""
    left, top = F("person") % 3 * 0.3 + F("pk") % 89 * 0.001, F("pk") % 97 * 0.002
    Box.objects.update(x1=left, y1=top, x2=left + 0.25, y2=top + 0.7)


def _share_footage(filmed: Movie) -> None:
    """Gives every simulated movie a video and its stills, so that a backup has files to carry."""
    simulated = Keyframe.objects.exclude(movie=filmed).values_list("movie", "time_ms")
    links = {still_name(*key): still_name(filmed.pk, 0) for key in simulated}
    links |= {source_name(movie_id): source_name(filmed.pk) for movie_id, _ in simulated}
    for name, original in links.items():
        path = Path(default_storage.path(name))
        path.parent.mkdir(parents=True, exist_ok=True)
        os.link(default_storage.path(original), path)
