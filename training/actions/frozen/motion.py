"""How each person moves during a look: histograms of optical flow on a grid that follows them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from linking.flow import Camera
from training.actions.footage import Footage
from training.actions.frozen.looks import Look

STEP_MS = 100
SHORT_SIDE = 360
# The flow is computed on a patch with a margin, which holds what moves in or out, and kept at half size.
WIDTH, HEIGHT, MARGIN = 48, 64, 12
PATCH = WIDTH + 2 * MARGIN, HEIGHT + 2 * MARGIN
SEARCH_STEPS, BLUR = 8, 1.5
ROWS, COLUMNS, BINS = 4, 3, 8
FIELDS = 4  # the flow, the flow relative to the trunk, and the gradient of each of its two components
CELLS = ROWS * COLUMNS
HISTOGRAMS, PATH = FIELDS * CELLS * BINS, 7
SIZE = HISTOGRAMS + CELLS + PATH
STILL = 0.02  # heights of the person a second: slower than this is noise

# For each vector of each field, where its cell's histogram starts.
_FIRST_BINS = np.kron(
    np.arange(0, HISTOGRAMS, BINS).reshape(-1, COLUMNS),
    np.ones((HEIGHT // 2 // ROWS, WIDTH // 2 // COLUMNS), int),
).ravel()
_BIN_BEFORE = np.arange(BINS) - 1
# As matrices, since np.gradient takes several times as long on so few vectors.
_GRADIENT_DOWN = np.gradient(np.eye(HEIGHT // 2, dtype=np.float32), axis=0)
_GRADIENT_ACROSS = np.gradient(np.eye(WIDTH // 2, dtype=np.float32), axis=1)


def mirror_order() -> np.ndarray:
    """Indexes the histograms of a look to give those of its mirror image."""
    order = np.arange(HISTOGRAMS).reshape(FIELDS, ROWS, COLUMNS, BINS)[:, :, ::-1]
    sideways, upside_down = (BINS // 2 - np.arange(BINS)) % BINS, -np.arange(BINS) % BINS
    turns = [sideways, sideways, upside_down, sideways]
    return np.stack([field[..., turn] for field, turn in zip(order, turns, strict=True)]).ravel()


class Step(NamedTuple):
    histograms: np.ndarray
    aspect: float  # of the picture


class Motion:
    """Says which steps it wants measured, and sums them up.

    The camera is followed by what lies outside the boxes of `everyone`, which are `covered` at each time.
    """

    def __init__(self, footage: Footage, looks: Sequence[Look], everyone: Sequence[Look]) -> None:
        self._footage, self._looks, self.wanted = footage, looks, _steps(footage, looks)
        present = defaultdict(list)
        for time, _, box in _steps(footage, everyone if looks else []):
            present[time].append(box)
        self.covered = {time: np.array(present[time]) for time, _, _ in self.wanted}
        self._sums, self._counts = np.zeros((len(looks), FIELDS, CELLS, BINS)), np.zeros(len(looks))
        self._aspect = 1.0

    def add(self, look: int, step: Step) -> None:
        self._sums[look] += step.histograms
        self._counts[look] += 1
        self._aspect = step.aspect

    def rows(self) -> np.ndarray:
        """(looks, SIZE): the histograms, the speed in each cell, and the path of the box."""
        means = self._sums / self._counts[:, None, None, None]
        shares = np.sqrt(means / (means.sum((2, 3), keepdims=True) + STILL))
        speeds = np.log(means[:, 0].sum(-1) + STILL)
        ends = (look.boxes(self._footage, [look.start_ms, look.end_ms]) for look in self._looks)
        paths = np.reshape([_path(boxes, self._aspect) for boxes in ends], (-1, PATH))
        return np.hstack([shares.reshape(-1, HISTOGRAMS), speeds, paths])


def _steps(footage: Footage, looks: Sequence[Look]) -> list[tuple[int, int, np.ndarray]]:
    """The time at which each starts, the index of its look, and its box."""
    steps = []
    for index, look in enumerate(looks):
        # Steps are on one grid, so that people share frames and the camera's motion.
        first = round(look.start_ms / STEP_MS) * STEP_MS
        times = list(range(first, max(look.end_ms - STEP_MS, first + 1), STEP_MS))
        steps += [(time, index, box) for time, box in zip(times, look.boxes(footage, times), strict=True)]
    return steps


def flow_search() -> cv2.DISOpticalFlow:
    """Without refinement, which takes as long as the search. A blur stands in for it."""
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    search.setFinestScale(0)
    search.setGradientDescentIterations(SEARCH_STEPS)
    return search


def step(
    search: cv2.DISOpticalFlow, earlier: np.ndarray, later: np.ndarray, camera: Camera, box: np.ndarray
) -> Step:
    first, second, scale = patches(earlier, later, camera, box)
    flow = cv2.GaussianBlur(search.calc(first, second, None), (7, 7), BLUR)  # type: ignore[call-overload]
    kept = _halved(flow[MARGIN:-MARGIN, MARGIN:-MARGIN])
    return Step(_histograms(kept * scale), later.shape[1] / later.shape[0])


def patches(
    earlier: np.ndarray, later: np.ndarray, camera: Camera, box: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The box in both pictures, as if the camera were still, and what makes flow heights of it a second."""
    height, width = earlier.shape
    left, top, right, bottom = box.tolist()
    wide, tall = max((right - left) * width, 4), max((bottom - top) * height, 4)
    across, down = max(1.3 * wide, 0.6 * tall) / WIDTH, 1.15 * tall / HEIGHT  # the size of a patch's pixel
    x = ((left + right) * width - across * PATCH[0]) / 2
    y = ((top + bottom) * height - down * PATCH[1]) / 2
    # From a patch of twice the size to the picture. Shrinking that patch smooths it.
    place = np.array([[across / 2, 0, x], [0, down / 2, y], [0, 0, 1]])
    zoom, shift = camera.zoom[1], camera.shift[1] * height
    moved = np.array([[zoom.real, -zoom.imag, shift.real], [zoom.imag, zoom.real, shift.imag]]) @ place
    scale = np.array([across, down], np.float32) * (1000 / STEP_MS / tall)
    return _patch(earlier, place[:2]), _patch(later, moved), scale


def _patch(picture: np.ndarray, place: np.ndarray) -> np.ndarray:
    flags, size = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR, (2 * PATCH[0], 2 * PATCH[1])
    return _halved(cv2.warpAffine(picture, place, size, flags=flags, borderMode=cv2.BORDER_REPLICATE))


def _halved(picture: np.ndarray) -> np.ndarray:
    return cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def _histograms(flow: np.ndarray) -> np.ndarray:
    """(FIELDS, CELLS, BINS): the mean length of the vectors that point each way."""
    height, width, _ = flow.shape
    trunk = np.sort(flow[height // 5 : 5 * height // 8, width // 3 : 2 * width // 3].reshape(-1, 2), 0)
    median = (trunk[(len(trunk) - 1) // 2] + trunk[len(trunk) // 2]) / 2
    rightward, downward = planes = np.array(cv2.split(flow))
    down, across = _GRADIENT_DOWN @ planes, planes @ _GRADIENT_ACROSS
    lengths, angles = cv2.cartToPolar(
        np.concatenate([rightward, rightward - median[0], *across]),
        np.concatenate([downward, downward - median[1], *down]),
    )
    turns = angles.ravel() * (BINS / (2 * np.pi))
    lower = turns.astype(np.int32)
    beyond = (turns - lower.astype(np.float32)) * lengths.ravel()
    places = _FIRST_BINS + lower % BINS
    own, passed_on = (
        np.bincount(places, share, HISTOGRAMS).reshape(FIELDS, CELLS, BINS)
        for share in (lengths.ravel() - beyond, beyond)
    )
    return (own + passed_on[..., _BIN_BEFORE]) * (CELLS / (height * width))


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
