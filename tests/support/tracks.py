"""The MOTChallenge sequences in the test data, with their true boxes at keyframes one second apart."""

import os
from collections.abc import Iterator
from configparser import ConfigParser
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from scipy.optimize import linear_sum_assignment

from core.boxes import iou_matrix

MOT16_PEDESTRIAN = 1


@dataclass
class Truth:
    """One frame's true boxes, normalised and clipped to the picture."""

    boxes: np.ndarray
    person_ids: np.ndarray
    # 1 where the sequence does not say.
    visibility: np.ndarray
    # People whom a sequence without classes leaves out of its truth, by flag 0.
    flagged: np.ndarray
    # What MOT16 holds neither right nor wrong to find: reflections, posters, people sitting still.
    distractors: np.ndarray


@dataclass
class Sequence:
    name: str
    video: Path
    fps: int
    length: int
    # Rows of gt.txt, with frames from 0 and normalised corners.
    rows: np.ndarray

    def keyframes(self, offset: int = 0) -> range:
        """The frame on screen at each whole second, as the video plays."""
        return range(offset, self.length, self.fps)

    def frames(self) -> Iterator[av.VideoFrame]:
        with av.open(self.video) as container:
            yield from container.decode(video=0)

    def stills(self, offset: int = 0) -> list[np.ndarray]:
        wanted = self.keyframes(offset)
        return [
            frame.to_ndarray(format="rgb24") for index, frame in enumerate(self.frames()) if index in wanted
        ]

    def truth(self, frame: int) -> Truth:
        rows = self.rows[self.rows[:, 0] == frame]
        rows = rows[(rows[:, 4] > rows[:, 2]) & (rows[:, 5] > rows[:, 3])]
        if self.name.startswith("MOT16"):
            people = rows[(rows[:, 6] != 0) & (rows[:, 7] == MOT16_PEDESTRIAN)]
            visibility, flagged, distractors = (
                people[:, 8],
                rows[:0],
                rows[np.isin(rows[:, 7], (2, 7, 8, 12))],
            )
        else:
            people = rows[rows[:, 6] != 0]
            visibility, flagged, distractors = np.ones(len(people)), rows[rows[:, 6] == 0], rows[:0]
        return Truth(
            people[:, 2:6], people[:, 1].astype(int), visibility, flagged[:, 2:6], distractors[:, 2:6]
        )


def read_sequence(folder: Path) -> Sequence:
    info = ConfigParser()
    info.read(folder / "seqinfo.ini")
    width, height, length = (info.getint("Sequence", key) for key in ("imWidth", "imHeight", "seqLength"))
    [video] = (path for path in folder.iterdir() if path.suffix in (".mp4", ".avi"))
    with av.open(video) as container:
        fps = round(float(container.streams.video[0].average_rate or info.getint("Sequence", "frameRate")))
    rows = np.loadtxt(folder / "gt.txt", delimiter=",", ndmin=2)
    rows[:, 0] -= 1
    rows[:, 4:6] += rows[:, 2:4]
    rows[:, 2:6] = np.clip(rows[:, 2:6] / (width, height, width, height), 0, 1)
    return Sequence(folder.name, video, fps, length, rows)


def read_sequences(test_data: Path | None = None) -> list[Sequence]:
    folder = (test_data or Path(os.environ["TERCET_TEST_DATA"])) / "tracks"
    return [read_sequence(info.parent) for info in sorted(folder.glob("*/seqinfo.ini"))]


def judge(found: np.ndarray, truth: Truth) -> np.ndarray:
    """Right boxes, wrong boxes, boxes on rows with flag 0, boxes on MOT16's distractors, and people.

    A box on someone less than half visible is none of these.
    """
    _, matched, group, counted = _match(found, truth)
    _, flagged, distractors = np.bincount(group[matched], minlength=3)
    return np.array([counted[matched].sum(), len(found) - len(matched), flagged, distractors, counted.sum()])


def mistakes(found: np.ndarray, truth: Truth) -> np.ndarray:
    """The boxes that are on nobody, and the true boxes of those who were missed."""
    boxes, matched, _, counted = _match(found, truth)
    missed = np.setdiff1d(np.flatnonzero(counted), matched)
    return np.concatenate([np.delete(found[:, :4], boxes, axis=0), truth.boxes[missed]])


def _match(found: np.ndarray, truth: Truth) -> tuple[np.ndarray, ...]:
    """The pairs of a box and a true row, and each true row's group and whether it counts."""
    groups = [truth.boxes, truth.flagged, truth.distractors]
    group = np.repeat(range(3), [len(boxes) for boxes in groups])
    iou = iou_matrix(found[:, :4], np.concatenate(groups))
    counted = np.pad(truth.visibility >= 0.5, (0, len(group) - len(truth.boxes)))
    worth = (iou >= 0.5) * (iou + counted)
    boxes, people = linear_sum_assignment(worth, maximize=True)
    paired = worth[boxes, people] > 0
    return boxes[paired], people[paired], group, counted
