"""A still with one box on it, which plays its segment when clicked: see cards/_footage.html."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from django.db.models import Q

from detection.models import Box, Corners
from movies.addresses import Clip, clip_over, still_url
from movies.models import Movie
from movies.windows import clock
from projects.individuals import name_of


@dataclass(frozen=True)
class Card:
    movie: Movie
    time_ms: int
    corners: Corners | None
    # False for labels that were imported ahead of their video.
    has_still: bool = True
    # The person's boxes on nearby keyframes, which the box follows during the clip.
    track: Sequence[tuple[int, Corners]] = ()
    # Whom a whole scene's card is about, if the project names them.
    individual: str | None = None

    @property
    def title(self) -> str:
        where = f"{self.movie.name} at {clock(self.time_ms)}"
        return f"{self.individual} in {where}" if self.individual else where

    @property
    def still(self) -> str:
        return still_url(self.movie.pk, self.time_ms)

    @cached_property
    def clip(self) -> Clip:
        return clip_over(self.movie, self.time_ms, self.time_ms)

    @property
    def rectangle(self) -> dict[str, str] | None:
        if self.corners is None:
            return None
        x1, y1, x2, y2 = self.corners
        width, height = self.movie.width, self.movie.height
        sides = {"x": x1 * width, "y": y1 * height, "width": (x2 - x1) * width, "height": (y2 - y1) * height}
        return {side: f"{pixels:.1f}" for side, pixels in sides.items()}

    @property
    def track_json(self) -> str:
        points = self.track or ([(self.time_ms, self.corners)] if self.corners else [])
        return json.dumps([{"time": time_ms, "box": corners} for time_ms, corners in points])


def cards_for(boxes: Sequence[Box]) -> list[Card]:
    """For a page of one project's boxes, read with their movie and keyframe."""
    if boxes and (project := boxes[0].movie.project).whole_scene:
        return [
            Card(box.movie, box.time_ms, None, box.keyframe.has_still, (), name_of(project, box.person))
            for box in boxes
        ]
    nearby = Q(pk__in=[])
    for box in boxes:
        reach = box.movie.segment_ms // 2 + box.movie.interval_ms
        span = (box.time_ms - reach, box.time_ms + reach)
        nearby |= Q(movie=box.movie_id, person=box.person, time_ms__range=span)
    tracks = defaultdict(list)
    for near in Box.objects.present().filter(nearby).order_by("time_ms"):
        tracks[near.movie_id, near.person].append((near.time_ms, near.corners))
    return [
        Card(box.movie, box.time_ms, box.corners, box.keyframe.has_still, tracks[box.movie_id, box.person])
        for box in boxes
    ]
