"""Writes pictures as a video."""

from collections.abc import Iterable
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from movies.video.pictures import BT709
from movies.video.proxies import MILLISECOND, MP4_OPTIONS

# With no B-frames, frames of uneven length keep their times.
X264 = {"preset": "veryfast", "crf": "23", "x264-params": "bframes=0:keyint=100"}

Shown = tuple[np.ndarray, int, int]  # (H, W, 3) RGB, on screen from one millisecond until another


def encode(path: Path, pictures: Iterable[Shown]) -> None:
    """As an H.264 MP4 that browsers play and seek in."""
    remaining = iter(pictures)
    first = next(remaining)
    height, width = (side + side % 2 for side in first[0].shape[:2])
    options = {**MP4_OPTIONS, "movflags": "+faststart"}
    with av.open(str(path.absolute()), "w", "mp4", container_options=options) as output:
        stream = output.add_stream("libx264", Fraction(25), X264)
        encoder = stream.codec_context
        encoder.width, encoder.height, encoder.time_base = width, height, MILLISECOND
        encoder.colorspace = encoder.color_primaries = encoder.color_trc = BT709
        encoder.color_range = 1
        converter, durations = VideoReformatter(), dict[int | None, int]()

        def write(frame: av.VideoFrame | None) -> None:
            for packet in stream.encode(frame):
                packet.duration = durations.pop(packet.pts)
                output.mux(packet)

        for picture, start_ms, end_ms in chain([first], remaining):
            frame = converter.reformat(
                av.VideoFrame.from_numpy_buffer(picture, "rgb24"),
                width,
                height,
                "yuv420p",
                dst_colorspace=Colorspace.ITU709,
                dst_color_range=ColorRange.MPEG,
                threads=1,
            )
            frame.pts, frame.time_base = start_ms, MILLISECOND
            durations[start_ms] = end_ms - start_ms
            write(frame)
        write(None)
