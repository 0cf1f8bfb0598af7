"""Finds where whole frames have vanished, in formats that do not give every frame a time.

FFmpeg counts on from the last time that it saw, so the frames after such a gap come early, and its decoders
report nothing. But encoders number their pictures, and the numbers skip.
"""

import math
import sys
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import cast

import av
import numpy as np

from movies.decoding import Video
from movies.video import containers
from movies.video.packets import LONGEST_PAUSE_S, packets, tick
from movies.video.picture_numbers import Number, number_reader

_PARTLY_TIMED_FORMATS = {"mpeg", "m4v"}
_REORDERED = 4  # about how many frames are stored ahead of their turn
_MOST_JITTER = 2.5  # frames: a sound program stream can give a frame the time of its neighbour
_MOST_IRREGULAR = 0.2  # with a larger share of odd steps, this encoder's numbers mean something else


@dataclass(frozen=True)
class Gaps:
    spans_ms: list[tuple[float, float]] = field(default_factory=list)  # from each until the clock is right
    adrift_from_ms: float = math.inf  # the first, in a stream whose clock never comes right again

    def cover(self, time_ms: int) -> bool:
        return any(start <= time_ms < end for start, end in self.spans_ms)


def find_gaps(video: Video, until_ms: int) -> Gaps:
    """Reads the packets' headers, and decodes nothing."""
    with containers.opened(video.source) as container:
        form = containers.format_name(container)
        if form not in containers.UNTIMED_FORMATS | _PARTLY_TIMED_FORMATS:
            return Gaps()
        survey = _Survey(video, container, until_ms + 1000 * LONGEST_PAUSE_S)
    skips = [*survey.skipped_numbers(), *survey.skipped_timecodes]
    if form in containers.UNTIMED_FORMATS:
        return Gaps(adrift_from_ms=min((survey.span(*skip)[0] for skip in skips), default=math.inf))
    return Gaps([survey.span(*skip) for skip in [*skips, *survey.skipped_times()]])


class _Survey:
    """Each skip is given as the places, in the order of storage, of two packets with a gap between them."""

    def __init__(self, video: Video, container: av.container.InputContainer, until_ms: int) -> None:
        stream = containers.picture_stream(container)
        self._fps = float(stream.codec_context.framerate or video.fps)  # a raw stream's container guesses
        self._times_ms, self._timed, self._i_frames = array("d"), array("q"), array("q")
        self._runs, self._numbers, self._numbered = array("q"), array("q"), array("q")
        self._group: tuple[int, int] | None = None  # the latest timecode, in frames, and its place
        self._timecodes_hold = False
        self._group_frames = 0.0  # how long the packets since then last; film on a DVD repeats fields
        self.skipped_timecodes: list[tuple[int, int]] = []
        read, unit_ms = number_reader(stream.codec_context.name), 1000 * float(tick(stream))
        has_clock, origin_ms = containers.format_name(container) == "m4v", 1000 * float(video.origin)
        with suppress(av.FFmpegError):  # cutting will meet it too, and say where
            for packet in packets(container, stream):
                number, place = read(bytes(packet)), len(self._times_ms)
                if not (place or packet.is_keyframe):  # a recording can begin between I-frames
                    continue
                stamp = cast(int, packet.pts if packet.dts is None else packet.dts)
                self._times_ms.append(stamp * unit_ms - origin_ms)
                if packet.pos is not None:
                    self._timed.append(place)
                if packet.is_keyframe:
                    self._i_frames.append(place)
                if has_clock and packet.pts is not None:
                    number = Number(round(packet.pts * unit_ms * self._fps / 1000), 1 << 32, False)
                if number:
                    self._count(number, place)
                self._group_frames += (packet.duration or 0) * unit_ms * self._fps / 1000 or 1
                if self._times_ms[-1] > until_ms:
                    break

    def _count(self, number: Number, place: int) -> None:
        run, value = self._runs[-1] if self._runs else 0, number.value
        if number.restarts or not self._numbers:
            run += 1
        else:  # the nearest to the last one, whichever way it has wrapped
            half = number.modulus // 2
            value = self._numbers[-1] + (value - self._numbers[-1] + half) % number.modulus - half
        self._runs.append(run)
        self._numbers.append(value)
        self._numbered.append(place)
        if number.timecode:
            self._check_timecode(*number.timecode, place)

    def _check_timecode(self, seconds: int, frames: int, drops: bool, place: int) -> None:
        """Timecodes show the loss of a whole group of pictures, if the encoder has been keeping them."""
        rate, minutes = round(self._fps), seconds // 60
        frames += seconds * rate - drops * rate // 15 * (minutes - minutes // 10)
        if self._group:
            earlier_frames, earlier = self._group
            extra = frames - earlier_frames - self._group_frames
            if self._timecodes_hold and 0.75 < extra < LONGEST_PAUSE_S * rate:
                self.skipped_timecodes.append((earlier, place))
            else:
                self._timecodes_hold = abs(extra) <= 0.75
        self._group, self._group_frames = (frames, place), 0

    def skipped_numbers(self) -> Iterator[tuple[int, int]]:
        order = np.lexsort((self._numbers, self._runs))
        runs, numbers, places = (
            np.array(each)[order] for each in (self._runs, self._numbers, self._numbered)
        )
        steps, within = np.diff(numbers), np.diff(runs) == 0
        if not within.any():
            return
        odd = within & (steps != np.median(steps[within]))
        if odd.sum() > _MOST_IRREGULAR * within.sum():
            return
        for at in np.flatnonzero(odd):
            first, last = sorted(places[at : at + 2].tolist())
            # A recording can start or stop among frames that are stored out of turn.
            leading = runs[at] == 1 and numbers[at] < self._numbers[0]
            if not leading and last < len(self._times_ms) - _REORDERED:
                yield first, last

    def skipped_times(self) -> Iterator[tuple[int, int]]:
        """A pause after a frame with a time of its own shifts nothing."""
        jumps = np.diff(self._times_ms) * self._fps / 1000 > 1 + _MOST_JITTER
        for before in np.flatnonzero(jumps).tolist():
            timed = self._timed[max(0, bisect_right(self._timed, before) - 1)] if self._timed else 0
            if timed != before:
                yield timed, before + 1

    def span(self, first: int, last: int) -> tuple[float, float]:
        """Until the first I-frame whose time is known."""
        known = _next_in(self._i_frames, _next_in(self._timed, last))
        start_ms, margin_ms = self._times_ms[first], _REORDERED * 1000 / self._fps
        end_ms = self._times_ms[known] + margin_ms if known < len(self._times_ms) else math.inf
        return start_ms - margin_ms, end_ms


def _next_in(places: "array[int]", place: int) -> int:
    at = bisect_left(places, place)
    return places[at] if at < len(places) else sys.maxsize
