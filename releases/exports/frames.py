"""A bundle's frames, decoded from the movies' originals."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np
from django.core.files.storage import default_storage

from core.errors import BadInput
from movies.files import source_name
from movies.mends import require_intact_source, require_sources
from movies.models import Keyframe, Movie
from projects.models import Project
from releases.exports.bundles import Bundle
from releases.exports.catalogue import File
from releases.exports.stretches import Stretch
from releases.summary import named

SHORT_SIDE = 360  # trainers scale to at most 320
JPEG_QUALITY = 90
SAMPLES = 12
GREY = 128


@dataclass(frozen=True)
class Estimate:
    frames: int
    bytes: int


class Frames:
    def __init__(self, project: Project, bundle: Bundle) -> None:
        self._trainer, self._stretches = bundle.trainer, bundle.stretches
        self._movies = project.movies.exclude(sha256="").in_bulk()
        needed = dict.fromkeys(stretch.movie for stretch in bundle.stretches)
        if missing := [movie for movie in needed if movie.id not in self._movies]:
            raise BadInput(
                f"Frames need every movie's video, and the project has none for: {named(missing)}."
            )
        require_sources([self._movies[movie.id] for movie in needed])
        self.count = sum(stretch.length - self._trainer.first_frame for stretch in bundle.stretches)

    def estimate(self) -> Estimate:
        """From the size of a few frames, spread evenly over all of them."""
        step = self.count / SAMPLES
        place = step / 2
        sizes: list[int] = []
        for stretch in self._stretches:
            length = stretch.length - self._trainer.first_frame
            while place < length:
                time_ms = stretch.keyframes[int(place / length * len(stretch.keyframes))]
                sizes += map(len, _pictures(self._movies[stretch.movie.id], [time_ms]))
                place += step
            place -= length
        return Estimate(self.count, self.count * sum(sizes) // len(sizes))

    def files(self) -> Iterator[File]:
        for movie_id, stretches in groupby(self._stretches, lambda stretch: stretch.movie.id):
            require_intact_source(self._movies[movie_id])
            for stretch in stretches:
                yield from self._files_of(stretch)

    def _files_of(self, stretch: Stretch) -> Iterator[File]:
        first = self._trainer.first_frame
        for frame, jpeg in enumerate(_pictures(self._movies[stretch.movie.id], stretch.times(first)), first):
            yield File(f"frames/{self._trainer.frame_path(stretch, frame)}", [jpeg])


def _pictures(movie: Movie, times_ms: Iterable[int]) -> Iterator[bytes]:
    """JPEGs, of nothing outside the movie's window. Around a flagged or excluded keyframe they are grey."""
    import cv2

    from movies.decoding import frames_at

    times = np.fromiter(times_ms, int).clip(0)
    if movie.window:
        times = times.clip(movie.window[0], movie.window[1] - 1)
    withheld = np.zeros(len(times), bool)
    for time_ms in movie.keyframes.exclude(status=Keyframe.Status.OPEN).values_list("time_ms", flat=True):
        withheld |= abs(times - time_ms) <= movie.interval_ms / 2
    shown, jpeg = None, b""
    source: Any = default_storage.open(source_name(movie.pk))
    try:
        for frame, hidden in zip(frames_at(source, times.tolist(), SHORT_SIDE), withheld, strict=True):
            if shown != (frame.time_ms, hidden):
                shown = frame.time_ms, hidden
                bgr = (
                    np.full_like(frame.rgb(), GREY)
                    if hidden
                    else cv2.cvtColor(frame.rgb(), cv2.COLOR_RGB2BGR)
                )
                jpeg = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()
            yield jpeg
    except BadInput as error:
        raise BadInput(f"{movie}: {error}") from error
    finally:
        source.close()
