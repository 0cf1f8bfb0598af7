"""Draws people's boxes and captions on a movie's frames."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from movies.decoding import Frame
from movies.overlay.encoder import Shown
from movies.overlay.lettering import BUNDLED_FONT, Text, lettered

# Light enough for dark text, and told apart with the common kinds of colour blindness.
COLOURS = (
    (92, 200, 190),
    (236, 195, 106),
    (245, 144, 137),
    (140, 180, 255),
    (220, 160, 230),
    (235, 235, 235),
)
INK = (16, 18, 22)
SMALLEST_TEXT = 11
WHOLE_PICTURE = (0, 0, 1, 1)

Colour = tuple[int, ...]


class Line(NamedTuple):
    """A name is lettered apart from the numbers around it, since it may run from right to left."""

    texts: Sequence[Text]
    colour: Colour


class Figure(NamedTuple):
    box: np.ndarray  # corners in 0..1
    colour: Colour
    lines: Sequence[Line]


class Cast(NamedTuple):
    """Who is drawn on one keyframe, by person id."""

    time_ms: int
    figures: Mapping[int, Figure]


def person_colour(person: int) -> Colour:
    return COLOURS[person % len(COLOURS)]


def painted(
    frames: Iterable[Frame],
    span_ms: tuple[int, int],
    interval_ms: int,
    casts: Iterable[Cast],
    withheld_ms: Sequence[int],
) -> Iterator[Shown]:
    """Timed from the span's start, and blank for half an interval around each rising time `withheld_ms`."""
    (first_ms, last_ms), margin_ms, follower = span_ms, interval_ms // 2, _Follower(casts, interval_ms)
    for frame in frames:
        start_ms, end_ms = max(frame.time_ms, first_ms), min(frame.end_ms, last_ms)
        picture = np.array(frame.rgb())
        if bisect_left(withheld_ms, start_ms - margin_ms) < bisect_left(withheld_ms, end_ms + margin_ms):
            _notice(picture, "Flagged or excluded")
        else:
            _paint(picture, follower.at(start_ms))
        yield picture, start_ms - first_ms, end_ms - first_ms


class _Follower:
    """Says who is where at any rising time, holding only the keyframes on either side."""

    def __init__(self, casts: Iterable[Cast], interval_ms: int) -> None:
        self._casts, self._interval_ms = iter(casts), interval_ms
        self._before: Cast | None = None
        self._after = next(self._casts, None)

    def at(self, time_ms: int) -> Iterator[Figure]:
        """A box moves evenly along a link, and otherwise stays for half an interval around its keyframe."""
        while self._after and self._after.time_ms <= time_ms:
            self._before, self._after = self._after, next(self._casts, None)
        before, after = self._before, self._after
        sides = [cast for cast in (before, after) if cast]
        nearest = min(sides, key=lambda cast: abs(cast.time_ms - time_ms), default=None)
        if nearest is None or 2 * abs(nearest.time_ms - time_ms) > self._interval_ms:
            return
        for person, figure in nearest.figures.items():
            if before and after and person in before.figures and person in after.figures:
                start, end = before.figures[person].box, after.figures[person].box
                if (gap_ms := after.time_ms - before.time_ms) <= self._interval_ms:
                    figure = figure._replace(box=start + (end - start) * (time_ms - before.time_ms) / gap_ms)
            yield figure


def _paint(picture: np.ndarray, figures: Iterable[Figure]) -> None:
    """In place, on (H, W, 3) RGB. All boxes go first, so that none crosses out a label."""
    height, width, _ = picture.shape
    size = max(SMALLEST_TEXT, min(height, width) // 32)
    captions, corner = [], 0
    for box, colour, lines in figures:
        inked = [(np.hstack([lettered(*text, size) for text in texts]), tone) for texts, tone in lines]
        tall = sum(len(line) for line, _ in inked)
        if tuple(box) == WHOLE_PICTURE:  # several individuals can share it
            captions.append((inked, 0, corner))
            corner += tall
            continue
        left, top, right, bottom = (box.clip(0, 1) * ([width - 1, height - 1] * 2)).round().astype(int)
        cv2.rectangle(picture, (left, top), (right, bottom), colour, max(2, size // 7))
        captions.append((inked, left, top - tall if top >= tall else max(0, min(top, height - tall))))
    for inked, left, top in captions:
        for line, tone in inked:
            _stamp(picture, line, max(0, min(left, width - line.shape[1])), top, tone)
            top += len(line)


def _notice(picture: np.ndarray, text: str) -> None:
    """Replaces the whole picture."""
    height, width, _ = picture.shape
    picture[:] = INK
    line = lettered(f" {text} ", BUNDLED_FONT, max(SMALLEST_TEXT, min(height, width) // 24))
    left, top = max(0, (width - line.shape[1]) // 2), max(0, (height - len(line)) // 2)
    _stamp(picture, line, left, top, COLOURS[-1])


def _stamp(picture: np.ndarray, line: np.ndarray, left: int, top: int, colour: Colour) -> None:
    under = picture[top : top + line.shape[0], left : left + line.shape[1]]
    under[:] = _shades(colour).take(line[: under.shape[0], : under.shape[1]], axis=0)


@cache
def _shades(colour: Colour) -> np.ndarray:
    return np.linspace(colour, INK, 256).astype(np.uint8)
