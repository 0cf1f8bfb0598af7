"""Encodes one part of a movie as a small self-contained MP4 that `clips` can cut and join by stream copy."""

import io
from fractions import Fraction

import av
from av.video.frame import PictureType

from movies.decoding import Frame
from movies.video.checksums import checksummed_mp4
from movies.video.pictures import BT709, Layout, Size
from movies.video.sound import Soundtrack, add_sound_stream

MILLISECOND = Fraction(1, 1000)
MP4_OPTIONS = {"video_track_timescale": "1000", "avoid_negative_ts": "disabled", "fflags": "+bitexact"}
_SHORT_SIDE, _LONG_SIDE = 480, 1280
# The fastest preset, with its blocks smoothed, costs 60% of the next one's time for a slightly larger file.
# With no B-frames a copy can end on any frame. `stitchable` gives every part the same stream headers.
X264 = {
    "preset": "ultrafast",
    "crf": "28",
    "forced-idr": "1",
    "x264-params": "deblock=0,0:bframes=0:scenecut=0:keyint=infinite:stitchable=1",
}


def proxy_size(layout: Layout) -> Size:
    width, height = layout.fitted(_SHORT_SIDE, _LONG_SIDE)
    return width + width % 2, height + height % 2


class ProxyWriter:
    def __init__(self, layout: Layout, fps: Fraction, start_ms: int, sound: Soundtrack | None) -> None:
        self._start_ms, self._sound = start_ms, sound
        self._size = proxy_size(layout)
        self._durations: dict[int | None, int] = {}
        self._buffer = io.BytesIO()
        self._output = av.open(self._buffer, "w", "mp4", container_options=MP4_OPTIONS)
        self._video = self._output.add_stream("libx264", min(max(round(fps), 1), 120), X264)
        encoder = self._video.codec_context
        encoder.width, encoder.height = self._size
        encoder.time_base, encoder.thread_count = MILLISECOND, 1
        encoder.colorspace, encoder.color_range = layout.matrix, 1
        encoder.color_primaries = encoder.color_trc = BT709
        self._audio = add_sound_stream(self._output) if sound else None

    def add(self, frame: Frame, start_ms: int, end_ms: int, i_frame: bool) -> None:
        """Shows the frame during [start_ms, end_ms) of the movie."""
        picture = frame.renderer.yuv(frame.decoded, self._size)
        picture.pts, picture.time_base = start_ms - self._start_ms, MILLISECOND
        picture.pict_type = PictureType.I if i_frame else PictureType.NONE
        self._durations[picture.pts] = end_ms - start_ms
        self._encode(picture)

    def finish(self, end_ms: int) -> bytes:
        self._encode(None)
        if self._sound and self._audio:
            self._output.mux(list(self._sound.encode(self._audio, self._start_ms, end_ms)))
        self._output.close()
        return checksummed_mp4(self._buffer.getvalue())

    def _encode(self, picture: av.VideoFrame | None) -> None:
        for packet in self._video.encode(picture):
            packet.duration = self._durations.pop(packet.pts)
            self._output.mux(packet)
