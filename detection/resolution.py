"""The size at which a detector looks at a still. Small people need the pixels; large ones are found
faster, and more often in one piece, without them."""

import numpy as np

# Short sides, in pixels.
LEAST, FIRST, CROWD, GREATEST = 288, 416, 512, 800
LONGEST_SIDE = 1333
SUBJECT_PIXELS = 76
CELL = 32  # of the detectors' coarsest grid


def first_side(shape: tuple[int, ...]) -> int:
    """A small picture is enlarged only once its people turn out to need it."""
    return min(FIRST, max(LEAST, min(shape[:2])))


def side_for(boxes: np.ndarray, shape: tuple[int, ...]) -> int:
    """The short side at which the smaller of these (n, 4+) boxes are about SUBJECT_PIXELS long."""
    if not len(boxes):
        return FIRST
    height, width = shape[:2]
    lengths = ((boxes[:, 2:4] - boxes[:, :2]) * (width, height)).max(axis=1) / min(height, width)
    # Weighted by length, so that specks in the distance do not set the cost of the whole picture.
    small = np.quantile(lengths, 0.25, weights=lengths, method="inverted_cdf")
    # People in a crowd overlap, and it takes more cells to tell them apart.
    least = min(CROWD, LEAST + CELL * (len(boxes) - 1))
    return int(np.clip(CELL * round(SUBJECT_PIXELS / small / CELL), least, GREATEST))


def suits(side: int, wanted: int) -> bool:
    """Too few pixels lose people sooner than too many do."""
    return wanted / 1.25 <= side <= wanted * 1.5


def size_at(side: int, shape: tuple[int, ...]) -> tuple[int, int]:
    """Width and height with the given short side, or less where the picture is very long."""
    height, width = shape[:2]
    scale = min(side / min(height, width), LONGEST_SIDE / max(height, width))
    return max(CELL, round(width * scale)), max(CELL, round(height * scale))
