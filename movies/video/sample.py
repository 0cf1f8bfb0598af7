"""A first video for someone with none: a pan over matplotlib's public-domain photo of Grace Hopper."""

import math
from pathlib import Path

import av
import cv2
import matplotlib
import numpy as np

_WIDTH, _HEIGHT, _FPS, _SECONDS = 960, 540, 25, 6
_PAN_PIXELS = 130
_FEATHER_PIXELS = 24


def write_sample(path: Path) -> None:
    """The same bytes each time, so that adding the sample twice is noticed."""
    scene = _scene()
    with av.open(str(path), "w", "mp4", container_options={"fflags": "+bitexact"}) as output:
        stream = output.add_stream("libx264", _FPS, {"preset": "ultrafast", "crf": "20"})
        stream.cctx.width, stream.cctx.height, stream.cctx.thread_count = _WIDTH, _HEIGHT, 1
        for number in range(_FPS * _SECONDS):
            left = round(_PAN_PIXELS * (1 - math.cos(math.pi * number / (_FPS * _SECONDS))))
            view: np.ndarray = cv2.cvtColor(scene[:, left : left + _WIDTH], cv2.COLOR_BGR2YUV_I420)
            output.mux(stream.encode(av.VideoFrame.from_ndarray(view, "yuv420p")))
        output.mux(stream.encode(None))


def _scene() -> np.ndarray:
    """The portrait, faded at its sides into a plain wall that is wide enough to pan over."""
    jpeg = np.fromfile(Path(matplotlib.get_data_path(), "sample_data", "grace_hopper.jpg"), np.uint8)
    photo = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))
    width = round(photo.shape[1] * _HEIGHT / photo.shape[0])
    photo = cv2.resize(photo, (width, _HEIGHT), interpolation=cv2.INTER_AREA)
    wall_colour = np.median(photo[: _HEIGHT // 2, -_FEATHER_PIXELS:], axis=(0, 1))
    scene = np.full((_HEIGHT, _WIDTH + 2 * _PAN_PIXELS, 3), wall_colour)
    from_edge = np.minimum(np.arange(width), np.arange(width)[::-1])
    opacity = np.minimum(from_edge / _FEATHER_PIXELS, 1)[None, :, None]
    left = (scene.shape[1] - width) // 2
    scene[:, left : left + width] = photo * opacity + wall_colour * (1 - opacity)
    return scene.astype(np.uint8)
