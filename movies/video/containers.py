"""Opens a file as a video and as nothing else."""

from pathlib import Path
from typing import BinaryIO

import av
from av.container import InputContainer
from av.stream import Disposition

from core.errors import BadInput
from movies.plans import MAX_DURATION_MS
from movies.windows import clock

Source = Path | BinaryIO

MAX_SIDE = 8192
MAX_PIXELS = 8192 * 4320
LARGEST = f"{MAX_SIDE}×{MAX_PIXELS // MAX_SIDE}"

# Each of these holds its own pictures. Playlists, concat scripts and image sequences name other files.
_VIDEO_FORMATS = (
    "mov,matroska,avi,mpegts,mpeg,flv,asf,ogg,mxf,dv,nut,ivf,yuv4mpegpipe,dhav,h264,hevc,m4v,mpegvideo"
)
# These have no clock. FFmpeg counts their frames at the encoder's rate, or at 25 a second if none is stated.
UNTIMED_FORMATS = {"h264", "hevc", "mpegvideo"}
# Opened only so that the refusal can say what is wrong with them.
_SOUND_FORMATS = "mp3,wav,flac,aac"
_PHOTO_BRANDS = {"heic", "heix", "mif1", "avif"}
# Decoders pad a picture to whole blocks before they compare it with this.
DECODER_LIMITS = {"max_pixels": str(MAX_PIXELS * 11 // 10)}


def opened(source: Source, is_proxy: bool = False) -> InputContainer:
    """Only formats that hold their own pictures are let in, so FFmpeg reaches no other file or address."""
    head = _head(source)
    if not head:
        raise BadInput("The file is empty.")
    allowed = {"format_whitelist": f"{_VIDEO_FORMATS},{_SOUND_FORMATS}", "protocol_whitelist": "file"}
    target = f"file:{source}" if isinstance(source, Path) else source
    # FFmpeg decodes a few frames as it opens a file, to learn what a proxy's header says anyway.
    options = DECODER_LIMITS | ({"skip_frame": "all"} if is_proxy else {})
    try:
        return av.open(target, "r", container_options=allowed, options=options)
    except av.FFmpegError as error:
        raise BadInput(_why_unreadable(head)) from error


def picture_stream(container: InputContainer) -> av.VideoStream:
    """The stream that a player would show: the default one, then the largest. Cover art is not video."""
    if container.metadata.get("major_brand") in _PHOTO_BRANDS:
        raise BadInput("The file is a still image, not a video.")
    streams = [
        stream for stream in container.streams.video if not stream.disposition & Disposition.attached_pic
    ]
    if not streams:
        raise BadInput("The file has no video stream.")
    streams = [stream for stream in streams if stream.codec_context]
    if not streams:
        raise BadInput("The video uses a codec that Tercet cannot decode. Convert it to H.264.")
    return max(streams, key=lambda stream: (_is_default(stream), stream.cctx.width * stream.cctx.height))


def sound_stream(container: InputContainer) -> av.AudioStream | None:
    streams = [stream for stream in container.streams.audio if stream.cctx and stream.cctx.sample_rate]
    return max(streams, key=_is_default, default=None)


def format_name(container: InputContainer) -> str:
    return container.format.name.split(",")[0]


def check_size(width: int, height: int) -> None:
    if max(width, height) > MAX_SIDE or width * height > MAX_PIXELS:
        raise BadInput(f"The video is {width}×{height}. The limit is {LARGEST}.")


def check_duration(duration_ms: int) -> None:
    if duration_ms > MAX_DURATION_MS:
        raise BadInput(
            f"The video runs to {clock(duration_ms)}. The limit is {MAX_DURATION_MS // 3_600_000} hours."
        )


def _head(source: Source) -> bytes:
    if isinstance(source, Path):
        if not source.is_file():
            raise BadInput(f"{source} is not a file.")
        with source.open("rb") as file:
            return _head(file)
    source.seek(0)
    head = source.read(8)
    source.seek(0)
    return head


def _is_default(stream: av.stream.Stream) -> bool:
    return bool(stream.disposition & Disposition.default)


def _why_unreadable(head: bytes) -> str:
    if head.endswith(b"ftyp"):
        return "The file is cut short or damaged: it starts as an MP4 or MOV, but its index cannot be read."
    return (
        "The file is not a video. Tercet reads MP4, MOV, MKV, WebM, AVI, MTS and the like, "
        "but not images, playlists or other references to files."
    )
