"""The one decoder: upright, square-pixel, deinterlaced, tone-mapped frames by presentation time.

Time zero is the first frame shown. A frame's time is rounded up to a whole millisecond, so that the frame on
screen at any whole millisecond `t` is exactly the one with `time_ms <= t < end_ms`.
"""

import math
from bisect import bisect
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import Interpolation

from core.cores import usable_cores
from core.errors import BadInput
from movies.video import containers
from movies.video.containers import Source
from movies.video.damage import ForgivingDecoder
from movies.video.deinterlacer import deinterlaced
from movies.video.packets import fraction, is_indexed, tick
from movies.video.pictures import Layout, Renderer, Size
from movies.video.truncation import is_cut_short
from movies.windows import clock

_FALLBACK_FPS = Fraction(25)
_THREADS = min(4, usable_cores())
_ONE_THREAD_PIXELS = 1280 * 720  # up to here, more threads cost more than they save
_WORTH_SEEKING_MS = 20_000


@dataclass(frozen=True)
class Frame:
    """On screen from `time_ms` until just before `end_ms`. Its pixels are converted only when asked for."""

    time_ms: int
    end_ms: int
    size: Size
    decoded: av.VideoFrame
    renderer: Renderer
    damaged: bool = False  # it may show an earlier moment, in whole or in part
    recording: int = 0  # how often the file's clock has jumped before it

    def rgb(self) -> np.ndarray:
        """(H, W, 3) uint8."""
        return self.renderer.rgb(self.decoded, self.size)

    def quick_rgb(self) -> np.ndarray:
        """For a model: a few levels from `rgb` at coloured edges, and at a fraction of its cost."""
        return self.renderer.rgb(self.decoded, self.size, Interpolation.AREA | Interpolation.FULL_CHR_H_INT)

    def grey(self) -> np.ndarray:
        """(H, W) uint8, for following motion."""
        return self.renderer.grey(self.decoded, self.size)


class Video:
    """A source whose first frame has been seen, which fixes time zero and the upright picture."""

    def __init__(self, source: Source, is_proxy: bool = False) -> None:
        self.source, self._is_proxy = source, is_proxy
        with containers.opened(source, is_proxy) as container:
            stream = containers.picture_stream(container)
            containers.check_size(stream.cctx.width, stream.cctx.height)
            is_untimed = containers.format_name(container) in containers.UNTIMED_FORMATS
            rate = stream.cctx.framerate if is_untimed else stream.average_rate or stream.guessed_rate
            self.has_times = bool(rate) or not is_untimed
            self.fps = fraction(rate) or _FALLBACK_FPS
            self.indexed = is_indexed(container)
            self.has_audio = containers.sound_stream(container) is not None
            self._tick = tick(stream)
            self._cut_short = isinstance(source, Path) and is_cut_short(source, container)
            decoder = ForgivingDecoder(container, self.fps, threads=1)
            try:
                self._origin, first = next(decoder.decode(None))
            except (StopIteration, av.FFmpegError) as error:
                self.check_whole()
                # Some decoders forget the size of a picture that they refuse as too large.
                cause = "damaged or empty" + (
                    "" if stream.cctx.width else f", or larger than {containers.LARGEST}"
                )
                raise BadInput(f"The video is {cause}: no frame of it can be decoded.") from error
            self.layout = Layout.of(first, fraction(stream.sample_aspect_ratio))
            held_back = stream.codec_context.reorder_depth if decoder.in_decode_order else 0
        containers.check_size(self.layout.width, self.layout.height)
        self._interlaced = first.interlaced_frame
        # Time zero on the clock that the file's sound keeps, in seconds.
        self.origin = self._origin * self._tick - held_back / self.fps

    def check_whole(self) -> None:
        if self._cut_short:
            raise BadInput("The file is cut short: its end is missing. Copy or export it again.")

    def frames(self, start_ms: int = 0, size: Size | None = None) -> Generator[Frame, None, None]:
        """From the frame on screen at `start_ms`; past the end, the last frame alone."""
        size = size or self.layout.fitted()
        frame = None
        with closing(self._from_before(start_ms, size)) as decoded:
            for frame in decoded:
                if frame.end_ms > start_ms:
                    yield frame
        if frame and frame.end_ms <= start_ms:
            yield frame

    def between(self, start_ms: int, end_ms: int | None, short_side: int | None) -> Iterator[Frame]:
        """Every frame on screen in [start_ms, end_ms), so the first may date from before `start_ms`.

        `short_side` shrinks larger pictures and never enlarges.
        """
        with closing(self.frames(start_ms, self.layout.fitted(short_side))) as shown:
            for frame in shown:
                if frame.end_ms > start_ms:
                    yield frame
                if end_ms is not None and frame.end_ms >= end_ms:
                    return

    def _from_before(self, start_ms: int, size: Size) -> Generator[Frame, None, None]:
        """A seek can land late, so see where it did and try further back. Deinterlacing needs a run-up."""
        leads_ms = (0, 2000, 30_000) if self.indexed and not self._interlaced else (2000, 30_000)
        for target_ms in [start_ms - lead for lead in leads_ms if lead < start_ms]:
            with closing(self._shown(target_ms, size)) as shown:
                first = next(shown, None)
                if first and first.time_ms <= start_ms:
                    yield first
                    yield from shown
                    return
        yield from self._shown(None, size)

    def _shown(self, target_ms: int | None, size: Size) -> Generator[Frame, None, None]:
        renderer = Renderer(self.layout)
        start = None if target_ms is None else self._origin + int(Fraction(target_ms, 1000) / self._tick)
        held: Frame | None = None
        held_stamp, failure = 0, None
        threads = _THREADS if self.layout.width * self.layout.height > _ONE_THREAD_PIXELS else 1
        with containers.opened(self.source, self._is_proxy) as container:
            decoder = ForgivingDecoder(container, self.fps, threads)
            try:
                for stamp, decoded in deinterlaced(decoder.decode(start)):
                    frame = self._timed(stamp, decoded, size, renderer, bisect(decoder.joins, stamp))
                    if held and frame.time_ms > held.time_ms:
                        yield replace(held, end_ms=frame.time_ms, damaged=held_stamp in decoder.damaged)
                    if not held or frame.time_ms >= held.time_ms:
                        held, held_stamp = frame, stamp
            except av.FFmpegError as error:
                failure = error
        if held:
            yield replace(held, damaged=held_stamp in decoder.damaged)
            if failure or self._cut_short:
                fault = "cut short" if self._cut_short else "damaged"
                raise BadInput(
                    f"The file is {fault}: it cannot be read past {clock(held.end_ms)}."
                ) from failure

    def _timed(
        self, stamp: int, decoded: av.VideoFrame, size: Size, renderer: Renderer, recording: int
    ) -> Frame:
        """The end is the frame's own claim, which stands only if no frame follows."""
        time = (stamp - self._origin) * self._tick
        lasts = decoded.duration * self._tick if decoded.duration > 0 else 1 / self.fps
        time_ms = math.ceil(time * 1000)
        end_ms = max(time_ms + 1, round((time + lasts) * 1000))
        containers.check_duration(end_ms)
        return Frame(time_ms, end_ms, size, decoded, renderer, recording=recording)


def frames(
    source: Source, start_ms: int = 0, end_ms: int | None = None, short_side: int | None = None
) -> Iterator[Frame]:
    """As `Video.between`."""
    yield from Video(source).between(start_ms, end_ms, short_side)


def frames_at(source: Source, times_ms: Iterable[int], short_side: int | None = None) -> Iterator[Frame]:
    """The frame on screen at each time: the first before zero, the last after the end. Fastest in order."""
    video = Video(source)
    size = video.layout.fitted(short_side)
    frame = None
    for time_ms in times_ms:
        time_ms = max(0, time_ms)
        if (
            not frame
            or time_ms < frame.time_ms
            or (video.indexed and time_ms > frame.end_ms + _WORTH_SEEKING_MS)
        ):
            shown = video.frames(time_ms, size)
            frame = next(shown)
        while frame.end_ms <= time_ms and (following := next(shown, None)):
            frame = following
        yield frame
