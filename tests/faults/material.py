"""What the simulated lab works on. Import it only once Django has started."""

import uuid
from pathlib import Path

import av
import numpy as np
from django.db import transaction

from detection.models import Box
from jobs.kinds import cancel, kind_named, retry
from jobs.models import Job
from movies.models import Keyframe, Movie, Split
from movies.new_movie import Placement, store_movie
from pipeline.stages import advance
from pipeline.tasks import cut_movie, link_people, propose_boxes
from projects.models import Project
from tests.support.harness import wait_until

WIDTH, HEIGHT, FPS = 160, 120, 4
SIT, STAND = 11, 12


@transaction.atomic
def bare_movie(project: Project, seconds: int, checked: bool) -> Movie:
    """One person and no footage: the simulated annotators never look."""
    movie = Movie.objects.create(
        project=project,
        name=f"bare{project.movies.count()}",
        sha256=uuid.uuid4().hex,
        interval_ms=1000,
        segment_ms=3000,
        width=WIDTH,
        height=HEIGHT,
        fps=FPS,
        duration_ms=seconds * 1000,
        cut_to_ms=seconds * 1000,
        fully_cut=True,
    )
    state = {
        "has_still": True,
        "proposed": True,
        "linked": True,
        "checked": checked,
        "links_verified": checked,
    }
    keyframes = Keyframe.objects.bulk_create(
        Keyframe(movie=movie, time_ms=second * 1000, **state) for second in range(seconds)
    )
    box = {"x1": 0.1, "y1": 0.1, "x2": 0.4, "y2": 0.9, "origin": Box.Origin.PROPOSER, "person": 0, "score": 1}
    Box.objects.bulk_create(
        Box(movie=movie, keyframe=keyframe, time_ms=keyframe.time_ms, link_score=1, **box)
        for keyframe in keyframes
    )
    advance(Movie.objects.get(pk=movie.pk), [keyframe.time_ms for keyframe in keyframes])
    return movie


def add_uncut(project: Project, path: Path, split: Split = Split.TRAIN) -> Movie:
    """Its jobs are cancelled, so that each runs only when it is retried."""

    def hold_back(movie: Movie) -> None:
        for kind in (cut_movie, propose_boxes, link_people):
            cancel(kind.enqueue(movie))

    return store_movie(project, path, Placement(split), then=hold_back)


def resume(kind: str, movie: Movie) -> None:
    retry(kind_named(kind).jobs().get(subject=movie.pk))


def wait_for_jobs() -> None:
    active = Job.objects.filter(state__in=[Job.State.QUEUED, Job.State.RUNNING])
    wait_until(lambda: not active.exists(), "every job to end", seconds=1200, every=0.2)


def add_cut(project: Project, path: Path) -> Movie:
    movie = add_uncut(project, path)
    resume("cut_movie", movie)
    wait_for_jobs()
    return Movie.objects.get(pk=movie.pk)


def write_video(path: Path, seconds: int) -> Path:
    """A block that is tall on even seconds and short on odd ones, on a backdrop that the name decides."""
    backdrop = np.random.default_rng(list(path.name.encode())).integers(0, 60, (HEIGHT, WIDTH, 3), np.uint8)
    with av.open(str(path), "w") as output:
        stream = output.add_stream("libx264", FPS, {"preset": "ultrafast"})
        stream.cctx.width, stream.cctx.height = WIDTH, HEIGHT
        for frame in range(seconds * FPS):
            picture = backdrop.copy()
            picture[60 if frame // FPS % 2 else 24 : 108, 48:96] = 220
            output.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        output.mux(stream.encode(None))
    return path


def labels_for(movies: list[Movie], last_column: str = "0") -> bytes:
    """The block's true labels as AVA's CSV. The last column is a person id, or in detections a score."""
    return "".join(
        f"{movie.name},{second},0.3,0.2,0.6,0.9,{SIT if second % 2 else STAND},{last_column}\n"
        for movie in movies
        for second in range(movie.keyframes.count())
    ).encode()
