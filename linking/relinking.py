"""Runs a project's linker on stored keyframes."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from django.core.files.storage import default_storage
from django.db.models import QuerySet

from detection.models import Box
from linking.tracklets import Links, Pair, pairs_at
from movies.files import open_parts, read_still
from movies.models import Keyframe, Movie

if TYPE_CHECKING:
    from linking.linker import Linker, View


@lru_cache(maxsize=1)
def _loaded(weights_name: str) -> "Linker":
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
    runs: list[list[Pair]] = []
    for keyframe, pair in zip(keyframes, pairs_at(movie, times), strict=True):
        continuous = not keyframe.shot_cut and {pair.time_ms, pair.time_ms - step} <= shown
        if not (continuous and pair.earlier and pair.later):
            yield pair, {}
        elif runs and runs[-1][-1].time_ms == pair.time_ms - step:
            runs[-1].append(pair)
        else:
            runs.append([pair])
    for run in runs:
        yield from _link_run(movie, run)


def _link_run(movie: Movie, pairs: Sequence[Pair]) -> Iterator[tuple[Pair, Links]]:
    """Consecutive pairs share one pass over the proxy, and each keyframe's features."""
    from linking.between import FramePicker
    from movies.clips import proxy_frames

    linker = _loaded(movie.project.linker_weights)
    start_ms, end_ms = pairs[0].time_ms - movie.interval_ms, pairs[-1].time_ms + 1
    with open_parts(movie, start_ms, end_ms) as parts:
        picker = FramePicker(proxy_frames(parts, start_ms, end_ms))
        before = _view(movie, start_ms, pairs[0].earlier)
        for pair in pairs:
            after = _view(movie, pair.time_ms, pair.later)
            links = linker.link(before, after, picker.between(pair.time_ms - movie.interval_ms, pair.time_ms))
            yield (
                pair,
                {pair.later[link.after].pk: (pair.earlier[link.before].pk, link.score) for link in links},
            )
            before = after


def _view(movie: Movie, time_ms: int, boxes: Sequence[Box]) -> "View":
    import numpy as np

    from linking.linker import View

    return View(read_still(movie.pk, time_ms), np.array([box.corners for box in boxes]))
