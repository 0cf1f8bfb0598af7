"""A movie's frames as other programs count them: when each one starts, and its size as stored."""

import math
from contextlib import closing
from dataclasses import dataclass
from itertools import dropwhile, islice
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


def frames_of(path: Path) -> StoredFrames:
    """Reads the times from the packets, which is far quicker than decoding, if the first frames agree."""
    video = Video(path)
    times = _packet_times(video)
    with closing(video.frames()) as frames:
        first = list(islice(frames, FRAMES_COMPARED))
        decoded = [frame.time_ms for frame in first]
        if times[:FRAMES_COMPARED] != decoded:  # each field is a packet, say, or packets lack times
            times = decoded + [frame.time_ms for frame in frames]
    sides = first[0].decoded.width, first[0].decoded.height
    width, height = sides[::-1] if video.layout.transposed else sides
    return StoredFrames(width, height, np.array(times, np.int64))


def _packet_times(video: Video) -> list[int]:
    with containers.opened(video.source) as container:
        stream = containers.picture_stream(container)
        in_decode_order = ForgivingDecoder(container, video.fps, threads=1).in_decode_order
        decodable = dropwhile(lambda packet: not packet.is_keyframe, packets(container, stream))
        stamps = [p.dts if in_decode_order else p.pts for p in decodable if not p.is_discard]
        unit = tick(stream)
    known = sorted(stamp for stamp in stamps if stamp is not None)
    if not known or len(known) < len(stamps):
        return []
    origin = known[0] if in_decode_order else round(video.origin / unit)
    return [math.ceil((stamp - origin) * unit * 1000) for stamp in known if stamp >= origin]
