"""One pass over a movie, which gives its keyframes' stills and its proxy in parts of ten seconds."""

import logging
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from pathlib import Path

import cv2

from core.errors import BadInput
from movies.decoding import Frame, Video
from movies.plans import PART_MS
from movies.plans import CutPlan as CutPlan
from movies.video import shots
from movies.video.checksums import checksummed_jpeg
from movies.video.gaps import Gaps, find_gaps
from movies.video.proxies import ProxyWriter
from movies.video.sound import Soundtrack
from movies.windows import clock

logger = logging.getLogger(__name__)

STILL_LONG_SIDE = 1920
JPEG_QUALITY = 88


@dataclass(frozen=True)
class Still:
    time_ms: int
    jpeg: bytes = field(repr=False)
    shot_cut: bool = False  # a new shot began after the previous keyframe, and no later than this one
    damaged: bool = False  # it may show an earlier moment, so no box may go on it unasked


@dataclass(frozen=True)
class Part:
    index: int
    start_ms: int
    end_ms: int
    proxy: bytes = field(repr=False)
    stills: list[Still]


def cut(path: Path, plan: CutPlan, first_part: int = 0, again: bool = False) -> Iterator[Part]:
    """A file that cannot be read to its end raises BadInput after the whole parts that can.

    Parts that are cut `again` have been accepted once, so no vanished frames are looked for.
    """
    return _parts(path, plan, first_part, with_proxy=True, again=again)


def stills(path: Path, plan: CutPlan) -> Iterator[Still]:
    """The stills that `cut` gives, without the cost of the proxy. It warns of those that are damaged."""
    for part in _parts(path, plan, 0, with_proxy=False):
        if damaged := [clock(still.time_ms) for still in part.stills if still.damaged]:
            logger.warning("%s is damaged at %s.", path.name, ", ".join(damaged))
        yield from part.stills


def _parts(
    path: Path, plan: CutPlan, first_part: int, with_proxy: bool, again: bool = False
) -> Iterator[Part]:
    start_ms = plan.start_ms + first_part * PART_MS
    if start_ms >= plan.end_ms:
        return
    video = Video(path)
    gaps = Gaps() if again else find_gaps(video, plan.end_ms)
    # A resumed pass goes back to the last keyframe, to find the shot cuts that an unbroken one would.
    previous_ms = plan.keyframe_before(start_ms)
    from_ms = max(plan.start_ms, (start_ms if previous_ms is None else previous_ms) - shots.CONTEXT_MS)
    with ExitStack() as stack:
        sound = None
        if with_proxy and video.has_audio:
            sound = stack.enter_context(closing(Soundtrack(path, video.origin, start_ms)))
        cutter = _Cutter(video, plan, gaps, start_ms, with_proxy, sound)
        size = video.layout.fitted(long_side=STILL_LONG_SIDE)
        try:
            for frame in stack.enter_context(closing(video.frames(from_ms, size))):
                if frame.time_ms >= gaps.adrift_from_ms:
                    raise _adrift(max(0, round(gaps.adrift_from_ms)))
                yield from cutter.add(frame)
                if frame.end_ms >= plan.end_ms:
                    break
        except BadInput:
            yield from cutter.release(plan.end_ms)
            raise
        if plan.window and not _holds_keyframe(plan, cutter.seen_ms):
            raise BadInput(
                f"The video ends at {clock(cutter.seen_ms)}, so it has no keyframe "
                f"in the window {clock(plan.start_ms)}-{clock(plan.end_ms)}."
            )
        cutter.end_part()
        yield from cutter.release(plan.end_ms)


class _Cutter:
    """A finished part waits for a little more footage, which shot cuts and whole segments depend on."""

    def __init__(
        self,
        video: Video,
        plan: CutPlan,
        gaps: Gaps,
        start_ms: int,
        with_proxy: bool,
        sound: Soundtrack | None,
    ) -> None:
        self.seen_ms, self._gaps = 0, gaps
        self._video, self._plan, self._with_proxy, self._sound = video, plan, with_proxy, sound
        self._part_start_ms = self._cut_ms = start_ms
        self._proxy: ProxyWriter | None = None
        self._stills: list[Still] = []
        self._waiting: deque[Part] = deque()
        self._shots = shots.ShotCuts()

    def add(self, frame: Frame) -> Iterator[Part]:
        """A frame can stay on screen across the end of a part, or of many."""
        self._shots.add(frame.time_ms, frame.renderer.thumbnail(frame.decoded, shots.SIDE), frame.recording)
        self.seen_ms = frame.end_ms
        jpeg = None
        while self._cut_ms < min(frame.end_ms, self._plan.end_ms):
            start_ms = self._cut_ms
            self._cut_ms = min(frame.end_ms, self._plan.end_ms, self._part_start_ms + PART_MS)
            for time_ms in self._plan.keyframes(start_ms, self._cut_ms):
                jpeg = jpeg or _jpeg(frame)
                self._stills.append(Still(time_ms, jpeg, damaged=frame.damaged or self._gaps.cover(time_ms)))
            if self._with_proxy:
                video = self._video
                self._proxy = self._proxy or ProxyWriter(video.layout, video.fps, start_ms, self._sound)
                self._proxy.add(
                    frame, start_ms, self._cut_ms, self._plan.starts_segment(start_ms, self._cut_ms)
                )
            if self._cut_ms == self._part_start_ms + PART_MS:
                self.end_part()
            yield from self.release(self._cut_ms - max(shots.CONTEXT_MS, self._plan.margin_ms))

    def end_part(self) -> None:
        if self._cut_ms > self._part_start_ms:
            index = (self._part_start_ms - self._plan.start_ms) // PART_MS
            proxy = self._proxy.finish(self._cut_ms) if self._proxy else b""
            self._waiting.append(Part(index, self._part_start_ms, self._cut_ms, proxy, self._stills))
            self._part_start_ms, self._proxy, self._stills = self._cut_ms, None, []

    def release(self, until_ms: int) -> Iterator[Part]:
        while self._waiting and self._waiting[0].end_ms <= until_ms:
            part = self._waiting.popleft()
            kept = [still for still in part.stills if self._plan.fits(still.time_ms, self.seen_ms)]
            yield replace(part, stills=[replace(still, shot_cut=self._follows_cut(still)) for still in kept])

    def _follows_cut(self, still: Still) -> bool:
        previous_ms = self._plan.keyframe_before(still.time_ms)
        return previous_ms is not None and self._shots.between(previous_ms, still.time_ms)


def _adrift(time_ms: int) -> BadInput:
    return BadInput(
        f"The file is damaged: frames are missing at about {clock(time_ms)}. A raw stream has no clock, "
        "so all after them would be early. If that does not matter, convert it: ffmpeg -i FILE mended.mp4"
    )


def _holds_keyframe(plan: CutPlan, movie_end_ms: int) -> bool:
    return any(plan.fits(time_ms, movie_end_ms) for time_ms in plan.keyframes(0, movie_end_ms))


def _jpeg(frame: Frame) -> bytes:
    bgr = cv2.cvtColor(frame.rgb(), cv2.COLOR_RGB2BGR)
    return checksummed_jpeg(cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes())
