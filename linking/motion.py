"""What people's places, sizes and trails say about who is who, as log odds for every pair.

Distances are in body lengths, so that one set of numbers serves a car park and a close-up. A spread is
sideways + i * upwards.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from core.boxes import iou_matrix
from linking import flow
from linking.crops import hidden
from linking.frame_picker import seconds_spanned

Boxes = NDArray[np.float64]
Matrix = NDArray[np.float64]

BOX_SPREAD = 0.05 + 0.05j  # how loosely boxes are drawn
WALKING_SPREAD = 0.7 + 0.1j  # a second's walk
SWERVING_SPREAD = 0.2 + 0.05j  # a second's drift from a straight line
ABRUPT_SHARE, ABRUPT_SPREAD = 0.05, 0.7 + 0.7j  # falling, jumping, standing up
# A step towards the camera changes the size of those near it most.
GROWTH_SPREAD_FAR, GROWTH_SPREAD_NEAR, GROWTH_SPREAD_STRANGERS = 0.05, 0.3, 0.5
# The odds that someone is still in view a second later, or already was a second before. People come and go
# at the sides of the picture, and behind each other.
STAYING_IN_THE_OPEN, STAYING_NEAR_COVER = 10, 1
CHEST = np.array([0.5]), np.array([0.35])


def evidence(before: Boxes, after: Boxes, aspect: float, between: Sequence[np.ndarray]) -> dict[str, Matrix]:
    seconds = seconds_spanned(len(between))
    camera = flow.follow_camera(between, np.concatenate([before, after]))
    lengths_before, lengths_after = _lengths(before, aspect)[:, None], _lengths(after, aspect)
    lengths = np.sqrt(lengths_before * lengths_after)
    start, end = flow.places(before, aspect, *CHEST), flow.places(after, aspect, *CHEST).T

    # A camera that moves may be following the person, or sweeping past.
    zoom, shift = camera.zoom[-1], camera.shift[-1]
    walk = (
        _walk((end - start) / lengths, seconds) + _walk((end - zoom * start - shift) / lengths, seconds)
    ) / 2
    growth = lengths_after / lengths_before
    size = (_growth(growth, lengths, seconds) + _growth(growth / abs(zoom), lengths, seconds)) / 2

    trails = np.zeros_like(walk)
    if len(between) > 1:
        forward = flow.follow_people(between, before, camera)
        backward = flow.follow_people(between[::-1], after, camera.reversed())
        trails += np.log(_landing(forward, after, aspect, lengths, seconds, walk) / walk)
        trails += np.log(_landing(backward, before, aspect, lengths.T, seconds, walk.T).T / walk)

    staying = _staying(before, aspect, seconds)[:, None] * _staying(after, aspect, seconds)
    return {
        "turnover": np.log(staying * 2 / (len(before) + len(after))),  # more people, more newcomers
        # A newcomer could be anywhere across the picture, within about a body length up or down.
        "position": np.log(walk * aspect / lengths),
        "size": np.log(size),
        "trails": trails,
    }


def _lengths(boxes: Boxes, aspect: float) -> NDArray[np.float64]:
    """The longer side, which changes little when someone lies down. The picture's height is 1."""
    return np.maximum((boxes[:, 2:] - boxes[:, :2]) * (aspect, 1), 1e-3).max(axis=1)


def _staying(boxes: Boxes, aspect: float, seconds: float) -> NDArray[np.float64]:
    at_side = aspect * np.minimum(boxes[:, 0], 1 - boxes[:, 2]) < 0.1 * _lengths(boxes, aspect)
    touching = np.count_nonzero(iou_matrix(boxes, boxes), axis=1) > 1
    # Whoever has a box while out of sight is being followed behind others, and will not vanish there.
    in_sight = ~hidden(boxes, flow.ACROSS, flow.DOWN).all(axis=(1, 2))
    return np.where(at_side | (touching & in_sight), STAYING_NEAR_COVER, STAYING_IN_THE_OPEN) / seconds


def _walk(moves: NDArray[np.complex128], seconds: float) -> Matrix:
    walking = _density(moves, BOX_SPREAD + seconds * WALKING_SPREAD)
    return (1 - ABRUPT_SHARE) * walking + ABRUPT_SHARE * _density(moves, BOX_SPREAD + seconds * ABRUPT_SPREAD)


def _growth(ratios: Matrix, lengths: Matrix, seconds: float) -> Matrix:
    """How much likelier a change in size is for one person than between two."""
    spread = GROWTH_SPREAD_FAR + (GROWTH_SPREAD_NEAR - GROWTH_SPREAD_FAR) * lengths * seconds
    spread = np.minimum(spread, GROWTH_SPREAD_STRANGERS)
    same, strangers = (
        (1 + (np.log(ratios) / s) ** 2 / 4) ** -2.5 / s for s in (spread, GROWTH_SPREAD_STRANGERS)
    )
    return (1 - ABRUPT_SHARE) * same / strangers + ABRUPT_SHARE


def _landing(
    trails: flow.Trails, targets: Boxes, aspect: float, lengths: Matrix, seconds: float, walk: Matrix
) -> Matrix:
    """Each point votes for the box where it lands on the same part of the body, more vaguely if it was lost.

    Walking at random has a vote as well, which is all that is left when every point is lost.
    """
    misses = trails.ends[:, None] - flow.places(targets, aspect, flow.ACROSS, flow.DOWN)
    followed = trails.followed[:, None]
    votes = followed > 0
    densities = _density(misses / lengths[..., None], BOX_SPREAD + (1 - followed) * seconds * SWERVING_SPREAD)
    return ((votes * densities).sum(axis=2) + walk) / (votes.sum(axis=2) + 1)


def _density(moves: NDArray[np.complex128], spread: complex | NDArray[np.complexfloating]) -> Matrix:
    """Student's t in the plane with four degrees of freedom: a bell with room for surprises."""
    squared = (moves.real / spread.real) ** 2 + (moves.imag / spread.imag) ** 2
    return (1 + squared / 4) ** -3 / (2 * np.pi * spread.real * spread.imag)
