"""A quick look at a file: is it a video that Tercet can use, and of what size and length?"""

from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
from av.container import InputContainer

from core.errors import BadInput
from movies.decoding import Video
from movies.video import containers
from movies.video.packets import tick


@dataclass(frozen=True)
class VideoInfo:
    width: int  # upright, in square pixels
    height: int
    fps: float
    duration_ms: int | None  # as the header has it; only cutting finds the true end


def probe(path: Path) -> VideoInfo:
    """Reads the headers and decodes one frame. Raises BadInput, whose message leaves the file's name out."""
    video = Video(path)
    video.check_whole()
    if not video.has_times:
        raise BadInput(
            "The raw stream does not state its frame rate, so all its times would be guesses. "
            "Convert it, with the recorder's rate in place of 25: ffmpeg -r 25 -i FILE timed.mp4"
        )
    with containers.opened(path) as container:
        duration_ms = _duration_ms(container, video)
    containers.check_duration(duration_ms or 0)
    return VideoInfo(video.layout.width, video.layout.height, float(video.fps), duration_ms)


def _duration_ms(container: InputContainer, video: Video) -> int | None:
    stream = containers.picture_stream(container)
    if stream.duration:
        start = video.origin if stream.start_time is None else stream.start_time * tick(stream)
        seconds = start + stream.duration * tick(stream) - video.origin
    elif container.duration:
        seconds = Fraction(container.duration, av.time_base) - video.origin
    else:
        return None
    return round(seconds * 1000) if seconds > 0 else None
