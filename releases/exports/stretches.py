"""Fits movies to the shape of video that AVA's trainers take: 30 fps, with keyframes from 902 to 1798 s."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from releases.manifest import MovieEntry

FPS = 30
FIRST_SECOND = 900  # of a stretch's frame 0
# Frames on each side of a keyframe, so that a trainer's clip never runs off the end.
MARGIN_MS = 2000
MARGIN_FRAMES = 60
LAST_KEYFRAME_MS = 898_000  # from frame 0


def nearest_frame(offset_ms: Any) -> Any:
    """For a number or a column of them."""
    return (offset_ms * FPS + 500) // 1000


@dataclass(frozen=True)
class Stretch:
    """Up to 15 minutes of a movie, which a bundle presents as a video."""

    name: str
    movie: MovieEntry
    origin_ms: int  # the movie's time at frame 0; negative where its first picture has to be held
    keyframes: list[int]  # in the movie's time

    @property
    def length(self) -> int:
        return nearest_frame(self.keyframes[-1] - self.origin_ms) + MARGIN_FRAMES + 1

    def by_frame(self) -> dict[int, int]:
        return {nearest_frame(time - self.origin_ms): time for time in self.keyframes}

    def times(self, first_frame: int) -> Iterator[int]:
        """What each frame shows. One that carries boxes shows its keyframe exactly, on the grid or not."""
        exact = self.by_frame()
        for frame in range(first_frame, self.length):
            yield exact.get(frame, self.origin_ms - (-frame * 1000 // FPS))


def stretches_of(movie: MovieEntry, keyframes: Sequence[int]) -> list[Stretch]:
    """A movie that is already AVA's shape keeps its name and its seconds. `keyframes` is in order."""
    origin = FIRST_SECOND * 1000
    if all(time % 1000 == 0 and MARGIN_MS <= time - origin <= LAST_KEYFRAME_MS for time in keyframes):
        return [Stretch(movie.name, movie, origin, list(keyframes))]
    stretches: list[Stretch] = []
    for time in keyframes:
        if not (stretches and _fits(stretches[-1], time)):
            # No movie's name has an @, so these cannot collide with one.
            name = f"{movie.name}@{len(stretches) + 1}" if stretches else movie.name
            stretches.append(Stretch(name, movie, time - MARGIN_MS, []))
        stretches[-1].keyframes.append(time)
    return stretches


def _fits(stretch: Stretch, time_ms: int) -> bool:
    offset, previous = time_ms - stretch.origin_ms, stretch.keyframes[-1] - stretch.origin_ms
    return offset <= LAST_KEYFRAME_MS and nearest_frame(offset) > nearest_frame(previous)
