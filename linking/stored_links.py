"""Runs a project's linker on stored keyframes."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from typing import TYPE_CHECKING

from django.core.files.storage import default_storage
from django.db.models import QuerySet

from core.boxes import unmoved
from detection.models import Box
from linking.tracklets import Links, Pair, pairs_at
from movies.files import parts_over, read_frames, read_still
from movies.models import Keyframe, Movie

if TYPE_CHECKING:
    import numpy as np

    from linking.linker import Linker, View

UNMOVED = 0.999  # a link's score; 1 is kept for those that people make


@lru_cache(maxsize=1)
def stored_linker(weights_name: str) -> "Linker":
    from linking.linker import load_linker

    if not weights_name:
        return load_linker()
    with default_storage.open(weights_name) as file:
        return load_linker(file.read())


def awaiting_links(movie: Movie) -> QuerySet[Keyframe]:
    return movie.keyframes.filter(has_still=True, proposed=True, linked=False).order_by("time_ms")


def find_links(movie: Movie, keyframes: Sequence[Keyframe]) -> Iterator[tuple[Pair, Links]]:
    """The linker's matches between each keyframe and the one before. Stores nothing."""
    step = movie.interval_ms
    times = [keyframe.time_ms for keyframe in keyframes]
    viewable = movie.keyframes.filter(has_still=True, status=Keyframe.Status.OPEN)
    shown = set(
        viewable.filter(time_ms__in=[*times, *(time - step for time in times)]).values_list(
            "time_ms", flat=True
        )
    )
    linkable = []
    for keyframe, pair in zip(keyframes, pairs_at(movie, times), strict=True):
        continuous = not keyframe.shot_cut and {pair.time_ms, pair.time_ms - step} <= shown
        if not (continuous and pair.earlier and pair.later):
            yield pair, {}
        elif unmoved((box.corners for box in pair.earlier), (box.corners for box in pair.later)):
            yield pair, {new.pk: (old.pk, UNMOVED) for old, new in zip(pair.earlier, pair.later, strict=True)}
        else:
            linkable.append(pair)
    for pair, before, after, between in with_footage(movie, linkable):
        links = stored_linker(movie.project.linker_weights).link(before, after, between)
        yield pair, {pair.later[link.after].pk: (pair.earlier[link.before].pk, link.score) for link in links}


def with_footage(
    movie: Movie, pairs: Sequence[Pair]
) -> Iterator[tuple[Pair, "View", "View", list["np.ndarray"]]]:
    """What the linker takes. Consecutive pairs share a pass over the proxy, and a keyframe's features."""
    from linking.frame_picker import FramePicker

    step = movie.interval_ms
    for _, numbered in groupby(enumerate(pairs), lambda item: item[1].time_ms - item[0] * step):
        run = [pair for _, pair in numbered]
        start_ms, end_ms = run[0].time_ms - step, run[-1].time_ms + 1
        picker = FramePicker(read_frames(parts_over(movie, start_ms, end_ms), start_ms, end_ms))
        before = _view(movie, start_ms, run[0].earlier)
        for pair in run:
            after = _view(movie, pair.time_ms, pair.later)
            yield pair, before, after, picker.between(pair.time_ms - step, pair.time_ms)
            before = after


def _view(movie: Movie, time_ms: int, boxes: Sequence[Box]) -> "View":
    import numpy as np

    from linking.linker import View

    return View(read_still(movie.pk, time_ms), np.array([box.corners for box in boxes]))
