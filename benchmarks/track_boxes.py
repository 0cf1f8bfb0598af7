"""What mending adds to the proposer on the real sequences, and how well a drawn box is followed."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from core.boxes import paired_iou
from detection.calibration import FLOOR, MATCH_IOU
from detection.mending import mend
from detection.proposer import Proposer
from detection.tracks import Scene
from linking.follower import follow
from linking.frame_picker import FramePicker
from movies.decoding import frames
from tests.support.tracks import Sequence, Truth, judge, read_sequences

CHOSEN_ON = "MOT16-09"
STRETCH = 10
OFFSETS = 3  # sets of keyframes from each sequence, a third of a second apart
FOLLOWED_KEYFRAMES = 10


@dataclass
class Sample:
    """A sequence at one keyframe a second, with the proposer's candidates on each."""

    sequence: Sequence
    offset: int
    size: tuple[int, int]
    threshold: float
    candidates: list[np.ndarray]

    def truths(self) -> list[Truth]:
        return [self.sequence.truth(frame) for frame in self.sequence.keyframes(self.offset)]


def propose_samples(proposer: Proposer, test_data: Path | None = None) -> list[Sample]:
    samples = []
    for sequence in read_sequences(test_data):
        for offset in (sequence.fps * part // OFFSETS for part in range(OFFSETS)):
            stills = sequence.stills(offset)
            stretches = (stills[start : start + STRETCH] for start in range(0, len(stills), STRETCH))
            found = [rows for stretch in stretches for rows in proposer.propose(stretch, FLOOR)]
            height, width, _ = stills[0].shape
            samples.append(Sample(sequence, offset, (width, height), proposer.threshold, found))
    return samples


def measure_mending(samples: list[Sample]) -> dict[str, dict[str, float]]:
    """By sequence, and for all those together on which the rules were not chosen."""
    totals: dict[str, np.ndarray] = {}
    for sample in samples:
        rows = {1000 * second: found for second, found in enumerate(sample.candidates)}
        scene = Scene(rows, (), 1000, sample.size[0] / sample.size[1])
        for (time, found), truth in zip(rows.items(), sample.truths(), strict=True):
            ways = found[found[:, 4] >= sample.threshold], mend(scene, time, sample.threshold)
            counts = np.array([judge(boxes, truth) for boxes in ways])
            for name in [sample.sequence.name] + ["held out"] * (sample.sequence.name != CHOSEN_ON):
                totals[name] = totals.get(name, 0) + counts
    return {
        name: {
            prefix + key: float(value)
            for prefix, (right, wrong, flagged, _, people) in zip(("", "mended_"), counts, strict=True)
            for key, value in (("precision", right / (right + wrong + flagged)), ("recall", right / people))
        }
        for name, counts in sorted(totals.items())
    }


def measure_following(samples: list[Sample]) -> dict[str, int]:
    """Each person's first true box in the open is followed for ten keyframes, as if it had been drawn."""
    counts = Counter[str]()
    for sample in (each for each in samples if not each.offset):
        truths, picker = sample.truths(), FramePicker(frames(sample.sequence.video, short_side=360))
        spans = [picker.between(1000 * second, 1000 * second + 1000) for second in range(len(truths) - 1)]
        starts: dict[int, tuple[int, np.ndarray]] = {}
        for second, truth in enumerate(truths):
            for person, box, visible in zip(truth.person_ids, truth.boxes, truth.visibility, strict=True):
                if visible > 0.7 and box[0] > 0.02 and box[2] < 0.98:
                    starts.setdefault(person, (second, box))
        for person, (start, box) in starts.items():
            later = range(start + 1, min(start + FOLLOWED_KEYFRAMES + 1, len(truths)))
            true = [truths[second].boxes[truths[second].person_ids == person] for second in later]
            path = follow(box, ((spans[second - 1], sample.candidates[second]) for second in later))
            counts["in_view"] += sum(map(len, true))
            for placed, boxes in zip(path, true, strict=False):
                counts["right" if (paired_iou(placed, boxes) >= MATCH_IOU).any() else "slipped"] += 1
    return dict(counts)
