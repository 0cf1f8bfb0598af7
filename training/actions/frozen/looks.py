"""Divides a movie into looks: one to two seconds of one person, which is what the backbone is shown."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from training.actions.footage import Example, Footage

LOOK_MS = 1000
CHUNK_MS = 30_000  # the features of so long a stretch are computed and cached together
SCENE = None


@dataclass(frozen=True)
class Look:
    person: int | None  # or SCENE, for the whole picture
    keyframes_ms: tuple[int, ...]
    start_ms: int
    end_ms: int

    @property
    def middle_ms(self) -> int:
        return (self.start_ms + self.end_ms) // 2

    @property
    def chunk(self) -> int:
        return self.keyframes_ms[0] // CHUNK_MS

    def times(self, count: int) -> list[int]:
        """The middles of `count` equal parts."""
        return [
            self.start_ms + (self.end_ms - self.start_ms) * (2 * i + 1) // (2 * count) for i in range(count)
        ]

    def boxes(self, footage: Footage, times_ms: list[int]) -> np.ndarray:
        if self.person is SCENE:
            return np.tile(np.array([0, 0, 1, 1], np.float32), (len(times_ms), 1))
        return footage.follow(self.person, times_ms)


def chunks_of_looks(footage: Footage) -> Iterator[list[Look]]:
    """Every person's keyframe is in one look, and every keyframe with people in one look at the scene."""
    peopled = (example for example in footage.around or footage.examples if len(example.people))
    wanted = {
        (person, example.time_ms)
        for example in footage.examples
        if len(example.people)
        for person in (SCENE, *example.people.tolist())
    }
    for _, examples in groupby(peopled, lambda example: example.time_ms // CHUNK_MS):
        looks = _looks(footage, list(examples))
        if looks := [one for one in looks if any((one.person, time) in wanted for time in one.keyframes_ms)]:
            yield looks


def _looks(footage: Footage, examples: list[Example]) -> list[Look]:
    seen: dict[int | None, list[int]] = defaultdict(list)
    for example in examples:
        for person in dict.fromkeys([SCENE, *example.people.tolist()]):
            seen[person].append(example.time_ms)
    step = min(footage.interval_ms, LOOK_MS)
    looks = []
    for person, times in seen.items():
        for run in np.split(times, np.flatnonzero(np.diff(times) >= LOOK_MS) + 1):
            count = np.clip((run[-1] - run[0] + step) // LOOK_MS, 1, len(run))
            for part in np.array_split(run, count):
                first, last = int(part[0]), int(part[-1])
                margin = max(step, LOOK_MS - (last - first)) // 2
                start = min(max(first - margin, footage.start_ms), footage.end_ms - 1)
                end = max(min(last + margin, footage.end_ms), start + 1)
                looks.append(Look(person, tuple(part.tolist()), start, end))
    return sorted(looks, key=lambda look: look.start_ms)
