"""How each person moves during a look: histograms of optical flow on a grid that follows them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import cv2
import numpy as np

from linking.flow import Camera, follow_camera
from training.actions.crew import ALONE, Crew
from training.actions.footage import Footage
from training.actions.frozen.looks import Look

STEP_MS = 100
SHORT_SIDE = 360
# The flow is computed on a patch with a margin, which holds what moves in or out, and kept at half size.
WIDTH, HEIGHT, MARGIN = 48, 64, 12
ROWS, COLUMNS, BINS = 4, 3, 8
FIELDS = 4  # the flow, the flow relative to the trunk, and the gradient of each of its two components
CELLS = ROWS * COLUMNS
HISTOGRAMS, PATH = FIELDS * CELLS * BINS, 7
SIZE = HISTOGRAMS + CELLS + PATH
STILL = 0.02  # heights of the person a second: slower than this is noise


def mirror_order() -> np.ndarray:
    """Indexes the histograms of a look to give those of its mirror image."""
    order = np.arange(HISTOGRAMS).reshape(FIELDS, ROWS, COLUMNS, BINS)[:, :, ::-1]
    sideways, upside_down = (BINS // 2 - np.arange(BINS)) % BINS, -np.arange(BINS) % BINS
    turns = [sideways, sideways, upside_down, sideways]
    return np.stack([field[..., turn] for field, turn in zip(order, turns, strict=True)]).ravel()


def motion_of(
    footage: Footage, looks: Sequence[Look], everyone: Sequence[Look] = (), crew: Crew = ALONE
) -> np.ndarray:
    """(looks, SIZE): the histograms, the speed in each cell, and the path of the box.

    The camera is followed by what lies outside the boxes of `everyone`, or else of `looks`.
    """
    starting, present = _steps(footage, looks), _steps(footage, everyone or looks)
    covered = {time: np.array([box for _, box in present[time]]) for time in starting}
    sums, steps = np.zeros((len(looks), FIELDS, CELLS, BINS)), np.zeros(len(looks))
    for step in crew.read_in_pieces(_measured, footage, starting, covered, reach_ms=STEP_MS):
        index, histograms, aspect = step
        sums[index] += histograms
        steps[index] += 1
    means = sums / steps[:, None, None, None]
    shares = np.sqrt(means / (means.sum((2, 3), keepdims=True) + STILL))
    speeds = np.log(means[:, 0].sum(-1) + STILL)
    paths = [_path(look.boxes(footage, [look.start_ms, look.end_ms]), aspect) for look in looks]
    return np.hstack([shares.reshape(len(looks), -1), speeds, paths])


def _measured(
    footage: Footage, starting: Mapping[int, list[tuple[int, np.ndarray]]], covered: Mapping[int, np.ndarray]
) -> Iterator[tuple[int, np.ndarray, float]]:
    """For each step of each look: the look's index, the histograms, and the picture's aspect ratio."""
    times = sorted({time + step for time in starting for step in (0, STEP_MS)})
    dis = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    dis.setFinestScale(0)
    earlier: np.ndarray = np.empty((0, 0))
    for time, picture in zip(times, footage.frames_at(times, SHORT_SIDE), strict=True):
        later = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
        if people := starting.get(time - STEP_MS):
            camera = follow_camera([earlier, later], covered[time - STEP_MS])
            for index, box in people:
                histograms = _histograms(_flow(dis, earlier, later, camera, box))
                yield index, histograms, later.shape[1] / later.shape[0]
        earlier = later


def _steps(footage: Footage, looks: Sequence[Look]) -> dict[int, list[tuple[int, np.ndarray]]]:
    """By the time at which a step starts: the index and the box of each look that takes it."""
    starting = defaultdict(list)
    for index, look in enumerate(looks):
        # Steps are on one grid, so that people share frames and the camera's motion.
        first = round(look.start_ms / STEP_MS) * STEP_MS
        times = list(range(first, max(look.end_ms - STEP_MS, first + 1), STEP_MS))
        for time, box in zip(times, look.boxes(footage, times), strict=True):
            starting[time].append((index, box))
    return starting


def _flow(
    dis: cv2.DISOpticalFlow, earlier: np.ndarray, later: np.ndarray, camera: Camera, box: np.ndarray
) -> np.ndarray:
    """(HEIGHT / 2, WIDTH / 2, 2), in heights of the person a second, as if the camera were still."""
    height, width = earlier.shape
    corners = box.reshape(2, 2) * (width, height)
    wide, tall = np.maximum(corners[1] - corners[0], 4)
    pixel = np.array([max(1.3 * wide, 0.6 * tall) / WIDTH, 1.15 * tall / HEIGHT])
    size = np.array([WIDTH, HEIGHT]) + 2 * MARGIN
    # From a patch of twice the size to the picture. Shrinking that patch smooths it.
    place = np.vstack([np.column_stack([np.diag(pixel / 2), corners.mean(0) - pixel * size / 2]), [0, 0, 1]])
    zoom, shift = camera.zoom[1], camera.shift[1] * height
    moved = np.array([[zoom.real, -zoom.imag, shift.real], [zoom.imag, zoom.real, shift.imag]]) @ place
    first, second = _patch(earlier, place[:2], size), _patch(later, moved, size)
    flow = dis.calc(first, second, None)[MARGIN:-MARGIN, MARGIN:-MARGIN]  # type: ignore[call-overload]
    return _halved(flow) * (pixel / tall * 1000 / STEP_MS)


def _patch(picture: np.ndarray, place: np.ndarray, size: np.ndarray) -> np.ndarray:
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
    return _halved(
        cv2.warpAffine(picture, place, (2 * size).tolist(), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    )


def _halved(picture: np.ndarray) -> np.ndarray:
    return cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def _histograms(flow: np.ndarray) -> np.ndarray:
    """(FIELDS, CELLS, BINS): the mean length of the vectors that point each way."""
    height, width, _ = flow.shape
    trunk = np.median(flow[height // 5 : 5 * height // 8, width // 3 : 2 * width // 3], axis=(0, 1))
    down, across = np.gradient(flow, axis=(0, 1))
    vectors = np.stack([flow @ (1, 1j), (flow - trunk) @ (1, 1j), *np.moveaxis(across + 1j * down, -1, 0)])
    rows, columns = np.arange(height) * ROWS // height, np.arange(width) * COLUMNS // width
    cells = np.arange(FIELDS)[:, None, None] * CELLS + rows[:, None] * COLUMNS + columns
    lower, beyond = np.divmod(np.angle(vectors) / (2 * np.pi) * BINS, 1)
    counts = np.zeros(HISTOGRAMS)
    for bins, share in ((lower, 1 - beyond), (lower + 1, beyond)):
        places = cells * BINS + bins.astype(int) % BINS
        counts += np.bincount(places.ravel(), (share * abs(vectors)).ravel(), HISTOGRAMS)
    return counts.reshape(FIELDS, CELLS, BINS) * CELLS / (height * width)


def _path(boxes: np.ndarray, aspect: float) -> np.ndarray:
    """How a box grows and moves from the first of two to the second, then its shape and size."""
    x1, y1, x2, y2 = (boxes * (aspect, 1, aspect, 1)).T
    log_width, log_height = np.log(np.maximum([x2 - x1, y2 - y1], 0.01))
    height = np.exp(log_height).mean()
    sideways = abs(np.diff(x1 + x2)) / 2
    changes = np.ravel([*np.diff([log_height, log_width, y1 / height, y2 / height]), sideways / height])
    return np.r_[
        np.sign(changes) * np.sqrt(abs(changes)), (log_width - log_height).mean() / 2, np.log(height) / 2
    ]
