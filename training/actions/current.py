"""Part of a movie as footage, with the boxes that it has now."""

from collections import defaultdict
from dataclasses import replace

from movies.models import Keyframe, Movie
from training.actions.footage import Footage
from training.actions.frozen.looks import CHUNK_MS
from training.actions.people import example_of
from training.actions.stored import footage_of


def current_footage(movie: Movie, start_ms: int, end_ms: int) -> Footage:
    """The open keyframes in [start_ms, end_ms) that have people."""
    # Looks are laid out chunk by chunk, so with whole chunks around them they are those that are cached.
    first = start_ms // CHUNK_MS * CHUNK_MS - movie.interval_ms
    last = -(-end_ms // CHUNK_MS) * CHUNK_MS + movie.interval_ms
    boxes = movie.boxes.present().filter(
        time_ms__range=(first, last), keyframe__status=Keyframe.Status.OPEN, keyframe__has_still=True
    )
    by_time = defaultdict(list)
    for box in boxes.order_by("time_ms", "pk"):
        by_time[box.time_ms].append(box)
    around = [
        example_of(time_ms, [(*box.corners, 1) for box in people], [box.person for box in people])
        for time_ms, people in by_time.items()
    ]
    footage = footage_of(movie, [example for example in around if start_ms <= example.time_ms < end_ms])
    return replace(footage, around=around)
