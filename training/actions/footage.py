"""What every recipe learns from and is run on: a movie's frames, and the people on its keyframes."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Protocol

import numpy as np

from core.errors import BadInput
from movies.clips import Parts, proxy_frames
from movies.decoding import Frame, Video

NOT_ASKED = -1


@dataclass(frozen=True)
class Example:
    """One keyframe. It may have nobody on it."""

    time_ms: int
    boxes: np.ndarray  # (n, 4) float32: x1, y1, x2, y2 in 0..1
    people: np.ndarray  # (n,) int64: tracklets, unique within the movie
    scores: np.ndarray  # (n,) float32: the proposer's confidence, or 1 for a confirmed box
    labels: np.ndarray | None = None  # (n, classes) bool, where they are known
    not_asked: Sequence[int] = ()  # columns of `labels` in which False says nothing

    @property
    def targets(self) -> np.ndarray:
        """What a recipe learns from: `labels` as 1, 0 or NOT_ASKED."""
        assert self.labels is not None
        targets, columns = self.labels.astype(np.int8), list(self.not_asked)
        targets[:, columns] = np.where(self.labels[:, columns], 1, NOT_ASKED)
        return targets


class Source(Protocol):
    """Sources are sent to other processes and read from several threads, so they hold no open file."""

    def frames(self, start_ms: int, end_ms: int, short_side: int | None) -> Iterator[Frame]:
        """Every frame on screen in [start_ms, end_ms), shrunk to `short_side` but never enlarged."""

    def excerpt(self, start_ms: int, end_ms: int) -> "Source":
        """Gives the same frames in [start_ms, end_ms), to a process with no database and no media storage."""

    def read_cache(self, name: str) -> bytes:
        """What was last written under this file name, or nothing."""

    def write_cache(self, name: str, content: bytes) -> None: ...

    def cached(self, name: str, make: Callable[[], bytes]) -> bytes:
        """What `make` gave before under this file name, or else what it gives now."""


class Uncached:
    def read_cache(self, name: str) -> bytes:
        return b""

    def write_cache(self, name: str, content: bytes) -> None:
        pass

    def cached(self, name: str, make: Callable[[], bytes]) -> bytes:
        return make()


@dataclass(frozen=True)
class FileSource(Uncached):
    """A video file that is in no project. Nothing of it is kept."""

    path: Path

    def frames(self, start_ms: int, end_ms: int, short_side: int | None) -> Iterator[Frame]:
        written = self.path.stat() if self.path.is_file() else None
        video = _opened(self.path, written and (written.st_mtime_ns, written.st_size))
        return video.between(start_ms, end_ms, short_side)

    def excerpt(self, start_ms: int, end_ms: int) -> Source:
        return FileSource(self.path)


@lru_cache(maxsize=1024)
def _opened(path: Path, _version: object) -> Video:
    """Looking a file over takes as long as reading a short clip of it."""
    return Video(path)


@dataclass(frozen=True)
class ProxyExcerpt(Uncached):
    """A few parts of a stored movie, in memory. It is for one reader at a time."""

    parts: Parts

    def frames(self, start_ms: int, end_ms: int, short_side: int | None) -> Iterator[Frame]:
        return proxy_frames(self.parts, start_ms, end_ms, short_side)

    def excerpt(self, start_ms: int, end_ms: int) -> Source:
        return self


@dataclass(frozen=True)
class Footage:
    name: str
    source: Source
    # The stretch that has frames.
    start_ms: int
    end_ms: int
    interval_ms: int
    examples: Sequence[Example]  # in order of time
    # Where `examples` are a few of a movie's: those and the ones around, through which people are followed.
    around: Sequence[Example] = ()
    # Spans that no model may see, each from its start to just before its end. In order, and never touching.
    withheld_ms: Sequence[tuple[int, int]] = ()

    def frames_at(self, times_ms: Sequence[int], short_side: int | None) -> Iterator[np.ndarray]:
        """The frames of `decoded_at` as (H, W, 3) RGB."""
        shown = None
        for frame in self.decoded_at(times_ms, short_side):
            if frame is not shown:
                shown, picture = frame, frame.rgb()
            yield picture

    def decoded_at(self, times_ms: Sequence[int], short_side: int | None) -> Iterator[Frame]:
        """The frame on screen at each rising time, in one pass. Past an end, the end's."""
        times = [self._shown_at(int(time)) for time in times_ms]
        if not times:
            return
        decoded = self.source.frames(times[0], times[-1] + 1, short_side)
        frame = next(decoded, None)
        if frame is None:
            raise BadInput(f"The movie {self.name} has no picture at {times[0] / 1000:g} s.")
        for time in times:
            while frame.end_ms <= time and (following := next(decoded, None)):
                frame = following
            yield frame

    def excerpt(self, first_ms: int, last_ms: int) -> "Footage":
        """With nobody on it, and only what `frames_at` needs for these times: small enough to send."""
        source = self.source.excerpt(self._shown_at(first_ms), self._shown_at(last_ms) + 1)
        return replace(self, source=source, examples=(), around=())

    def shows(self, time_ms: int) -> bool:
        return self.start_ms <= time_ms < self.end_ms and not self.withheld_within(time_ms, time_ms)

    def _shown_at(self, time_ms: int) -> int:
        """The nearest time that has a frame, and is not withheld."""
        time_ms = min(max(time_ms, self.start_ms), self.end_ms - 1)
        for start, end in self.withheld_within(time_ms, time_ms):
            sides = [side for side in (start - 1, end) if self.start_ms <= side < self.end_ms]
            if not sides:
                raise BadInput(f"All of the movie {self.name} is flagged or excluded.")
            return min(sides, key=lambda side: abs(side - time_ms))
        return time_ms

    def withheld_within(self, first_ms: int, last_ms: int) -> list[tuple[int, int]]:
        return [(start, end) for start, end in self.withheld_ms if start <= last_ms and first_ms < end]

    def follow(self, person: int, times_ms: Sequence[int]) -> np.ndarray:
        """(T, 4): a person's box at any times, moving evenly between keyframes and still beyond them."""
        times, corners = self._tracklets[person]
        return np.column_stack([np.interp(times_ms, times, side) for side in corners]).astype(np.float32)

    @cached_property
    def _tracklets(self) -> dict[int, tuple[np.ndarray, np.ndarray]]:
        rows = defaultdict(list)
        for example in self.around or self.examples:
            for person, box in zip(example.people.tolist(), example.boxes.tolist(), strict=True):
                rows[person].append([example.time_ms, *box])
        columns = {person: np.array(seen).T.copy() for person, seen in rows.items()}
        return {person: (table[0], table[1:]) for person, table in columns.items()}


def withheld_spans(times_ms: Sequence[int], interval_ms: int) -> list[tuple[int, int]]:
    """The time that these rising keyframes stand for."""
    spans: list[tuple[int, int]] = []
    for time_ms in times_ms:
        start, end = time_ms - interval_ms // 2, time_ms - interval_ms // 2 + interval_ms
        spans.append((spans.pop()[0] if spans and spans[-1][1] >= start else start, end))
    return spans
