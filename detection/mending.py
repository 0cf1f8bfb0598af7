"""Chooses a keyframe's boxes from its candidates, with the help of those on the keyframes around it."""

import numpy as np

from detection.tracks import LONGEST_INTERVAL_MS, MOST_MATCHED, SWERVE, Rows, Scene, cheapest, covered

# Shares of the threshold that a candidate needs in a track with a box on both sides of it, and on one.
BETWEEN_BOXES, BESIDE_A_BOX = 0.5, 0.82
# A box that lies this much within another would be a part of that person, or someone hidden behind them.
WEAK_COVERED, GUESS_COVERED = 0.8, 0.3
STANDING = 0.2  # of the furthest that they could walk from one keyframe to the next
# A lone box stays if its score is this far from the threshold to 1. Someone may run through the picture.
SURE = 2 / 3


def mend(scene: Scene, time_ms: int, threshold: float) -> Rows:
    """The candidates over the threshold, less any that flickers once, and then boxes that fill short holes.

    Those score under the threshold: a weak candidate its own score, and one placed from motion alone 0.
    It reads only the proposer's own candidates, so keyframes can be mended in any order.
    """
    here, before, after = scene.rows[time_ms], scene.beside(time_ms, -1), scene.beside(time_ms, 1)
    boxes = _over(here, threshold)
    if not before or not after or scene.interval_ms > LONGEST_INTERVAL_MS:
        return boxes
    boxes = boxes[~_flickers(scene, boxes, [before, after], threshold)]
    earlier, now, later = (
        _over(rows, BETWEEN_BOXES * threshold)[:MOST_MATCHED] for rows in (before[0], here, after[0])
    )
    tracks = _tracks(scene, earlier, now, later, threshold)
    for _, index, _ in tracks:
        if now[index, 4] < threshold and covered(now[index], boxes) < WEAK_COVERED:
            boxes = np.vstack([boxes, now[index]])
    before[0] = np.delete(earlier, [track[0] for track in tracks], axis=0)
    after[0] = np.delete(later, [track[2] for track in tracks], axis=0)
    before, after = ([_over(rows, threshold)[:MOST_MATCHED] for rows in side] for side in (before, after))
    for guess in _from_motion(scene, before, boxes, after):
        if covered(guess, boxes) < GUESS_COVERED:
            boxes = np.vstack([boxes, [*guess[:4].round(5), 0]])
    return boxes


def _over(rows: Rows, score: float) -> Rows:
    return rows[rows[:, 4] >= score]


def _flickers(scene: Scene, boxes: Rows, sides: list[list[Rows]], threshold: float) -> np.ndarray:
    """Which boxes have no candidate within a walk of them on any keyframe nearby."""
    lone = boxes[:, 4] < threshold + SURE * (1 - threshold)
    for side in sides:
        for steps, rows in enumerate(side, 1):
            # With as many boxes elsewhere, it may be one of those: a mouse outruns any walk.
            lone &= len(_over(rows, threshold)) < len(boxes)
            lone &= ~(scene.walk(boxes, _over(rows, BETWEEN_BOXES * threshold), steps) < 1).any(axis=1)
    return lone


def _tracks(scene: Scene, earlier: Rows, now: Rows, later: Rows, threshold: float) -> list[tuple[int, ...]]:
    """An index into each of three keyframes, for those who stand or walk straight. Sure ones choose first."""
    first, middle, last = earlier[:, None, None], now[None, :, None], later[None, None]
    walk = scene.walk(earlier, later, 2)[:, None]
    swerve = scene.distance((first + last) / 2, middle, SWERVE)
    weak_ends = (first[..., 4] < threshold).astype(int) + (last[..., 4] < threshold)
    least = np.minimum(np.minimum(first[..., 4], last[..., 4]), middle[..., 4])
    supported = (weak_ends == 0) | ((weak_ends == 1) & (least >= BESIDE_A_BOX * threshold))
    costs = swerve + (walk + weak_ends + (middle[..., 4] < threshold)) / 2
    return list(cheapest(costs, supported & (swerve < 1) & (walk < 1)))


def _from_motion(scene: Scene, before: list[Rows], boxes: Rows, after: list[Rows]) -> list[Rows]:
    """Where those would be who stand still across a hole, or are seen to walk straight through it."""
    guesses = []
    for back, on in ((1, 1), (1, 2), (2, 1)):
        if back > len(before) or on > len(after):
            continue
        first, last = before[back - 1], after[on - 1]
        walk = scene.walk(first, last, back + on)
        start, step = first[:, None], (last[None] - first[:, None]) / (back + on)
        outer = [(rows, -1) for rows in before[back:]] + [(rows, back + on + 1) for rows in after[on:]]
        straight = (walk < 1) & bool(outer)
        for rows, steps in outer:
            straight &= (scene.distance((start + steps * step)[:, :, None], rows, SWERVE) < 1).any(axis=2)
        # In a crowd, any two people are on some line. So neither may be within a walk of a box here.
        alone = np.outer(
            (scene.walk(first, boxes, back) >= 1).all(axis=1), (scene.walk(last, boxes, on) >= 1).all(axis=1)
        )
        pairs = cheapest(walk, (straight & alone) | (walk * (back + on) < STANDING))
        guesses += [first[i] + back * step[i, j] for i, j in pairs]
    return guesses
