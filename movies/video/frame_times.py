"""A movie's frames as other programs count them: when each one starts, and its size as stored."""

import math
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, dropwhile, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from movies.decoding import Video
from movies.video import containers
from movies.video.damage import ForgivingDecoder
from movies.video.packets import packets, tick

FRAMES_COMPARED = 12


@dataclass(frozen=True)
class StoredFrames:
    width: int  # upright, but with its pixels left as wide as they are stored
    height: int
    times_ms: NDArray[np.int64]  # on the decoder's clock
    end_ms: int  # of the last, which at a variable rate the others do not tell


def frames_of(path: Path) -> StoredFrames:
    """Reads the times from the packets, which is far quicker than decoding, if the first frames agree."""
    video = Video(path)
    times, end_ms = _packet_times(video)
    with closing(video.frames()) as frames:
        first = list(islice(frames, FRAMES_COMPARED))
        decoded = [frame.time_ms for frame in first]
        if times[:FRAMES_COMPARED] != decoded:  # each field is a packet, say, or packets lack times
            spans = [(frame.time_ms, frame.end_ms) for frame in chain(first, frames)]
            times, end_ms = [start for start, _ in spans], spans[-1][1]
    sides = first[0].decoded.width, first[0].decoded.height
    width, height = sides[::-1] if video.layout.transposed else sides
    return StoredFrames(width, height, np.array(times, np.int64), end_ms)


def _packet_times(video: Video) -> tuple[list[int], int]:
    """When each frame starts, and when the last ends."""
    with containers.opened(video.source) as container:
        stream = containers.picture_stream(container)
        in_decode_order = ForgivingDecoder(container, video.fps, threads=1).in_decode_order
        decodable = dropwhile(lambda packet: not packet.is_keyframe, packets(container, stream))
        stamps = [(p.dts if in_decode_order else p.pts, p.duration) for p in decodable if not p.is_discard]
        unit = tick(stream)
    known = sorted((stamp, ticks or 0) for stamp, ticks in stamps if stamp is not None)
    if not known or len(known) < len(stamps):
        return [], 0
    origin = known[0][0] if in_decode_order else round(video.origin / unit)
    times = [math.ceil((stamp - origin) * unit * 1000) for stamp, _ in known if stamp >= origin]
    last, ticks = known[-1]
    return times, round(((last - origin) * unit + (ticks * unit if ticks > 0 else 1 / video.fps)) * 1000)
