"""Small generated videos with each frame's number burned into it, and readers for those numbers."""

import io
from fractions import Fraction

import av
import cv2
import numpy as np

BITS = 16
SOUND_RATE = 44_100


def numbered_picture(number, size=(160, 96)):
    """The number as bars along the top, and a red corner at the bottom left to show which way is up."""
    width, height = size
    picture = np.full((height, width, 3), 110, np.uint8)
    gray_code = number ^ number >> 1  # one bar changes per frame, so no frame looks like a shot cut
    bits = (gray_code >> (np.arange(width) * BITS // width)) & 1
    picture[: height // 6] = (30 + 190 * bits)[None, :, None]
    picture[height * 3 // 4 :, : width // 4] = (200, 30, 30)
    return picture


def read_number(picture):
    """From an RGB array or JPEG bytes of any size."""
    if isinstance(picture, bytes):
        picture = read_jpeg(picture)
    height, width, _ = picture.shape
    centres = ((np.arange(BITS) + 0.5) * width / BITS).astype(int)
    bits = np.bitwise_xor.accumulate(picture[height // 12, centres[::-1], 1] > 125)
    return sum(1 << place for place, bit in enumerate(bits[::-1]) if bit)


def read_jpeg(jpeg):
    return cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)[..., ::-1]


def make_video(
    path,
    seconds,
    fps=10,
    size=(160, 96),
    *,
    sound=False,
    times_ms=None,
    start_s=0,
    draw=None,
    codec="libx264",
    options=None,
    pix_fmt="yuv420p",
    prepare=None,
    container_options=None,
):
    """Frame n shows the number n, or `draw(n)`. The suffix picks the container. Returns the path.

    `times_ms` gives a variable frame rate. `sound` (True, or a codec) adds a beep at each whole second.
    `prepare(stream)` can set a rotation, a pixel aspect or colour tags.
    """
    fps = Fraction(fps)
    tick = Fraction(1, 1000) if times_ms else 1 / fps
    stamps = times_ms or range(round(seconds * fps))
    if options is None and codec == "libx264":
        options = {"preset": "veryfast", "crf": "20", "g": "25"}
    with av.open(str(path), "w", container_options=container_options or {}) as output:
        stream = output.add_stream(codec, fps, options)
        stream.cctx.width, stream.cctx.height, stream.cctx.pix_fmt = *size, pix_fmt
        stream.codec_context.time_base, stream.codec_context.thread_count = tick, 1
        if prepare:
            prepare(stream)
        packets = _beeps(output, seconds, start_s, "aac" if sound is True else sound) if sound else []
        for number, stamp in enumerate(stamps):
            picture = draw(number) if draw else numbered_picture(number, size)
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")
            frame = frame.reformat(format=pix_fmt, threads=1)
            frame.pts, frame.time_base = stamp + round(start_s / tick), tick
            packets += stream.encode(frame)
        packets += stream.encode(None)
        output.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    return path


def beep_times_ms(mp4):
    """When each beep starts in the bytes of an MP4."""
    with av.open(io.BytesIO(mp4)) as container:
        heard = list(container.decode(audio=0))
    rate = heard[0].sample_rate
    loud = np.flatnonzero(np.abs(np.concatenate([frame.to_ndarray()[0] for frame in heard])) > 0.2)
    onsets = loud[np.diff(loud, prepend=-rate) > rate // 4]
    return (1000 * (heard[0].time + onsets / rate)).tolist()


def _beeps(output, seconds, start_s, codec):
    stream = output.add_stream(codec, SOUND_RATE, layout="mono")
    times = np.arange(round(seconds * SOUND_RATE)) / SOUND_RATE
    samples = 0.5 * np.sin(2 * np.pi * 880 * times) * (times % 1 < 0.1)
    frame = av.AudioFrame.from_ndarray(samples[None].astype(np.float32), "fltp", "mono")
    frame.sample_rate, frame.time_base = SOUND_RATE, Fraction(1, SOUND_RATE)
    frame.pts = round(start_s * SOUND_RATE)
    return stream.encode(frame) + stream.encode(None)
