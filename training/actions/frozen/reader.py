"""Gives the head a keyframe's inputs, from the features of a movie's looks."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import torch

from training.actions.footage import Footage
from training.actions.frozen import layout
from training.actions.frozen.looks import LOOK_MS, SCENE, Look
from training.actions.model import Inputs


class Features:
    """The reader of one movie. It holds each look's features once, as float16."""

    def __init__(
        self, footage: Footage, described: Iterable[tuple[Look, np.ndarray]], segment_ms: int
    ) -> None:
        self._examples = footage.examples
        self._reach_ms = max(segment_ms // 2, LOOK_MS)
        looks, rows = defaultdict(list), defaultdict(list)
        for look, row in described:
            looks[look.person].append(look)
            rows[look.person].append(row)
        # For each tracklet and for the scene: its looks' first keyframes, their middles, and their features.
        self._tracklets: dict[int | None, tuple[np.ndarray, np.ndarray, torch.Tensor]] = {
            person: (
                np.array([look.keyframes_ms[0] for look in own]),
                np.array([look.middle_ms for look in own]),
                torch.from_numpy(np.stack(rows[person])),
            )
            for person, own in looks.items()
        }

    def __call__(self, index: int, _generator: np.random.Generator | None) -> Inputs:
        example = self._examples[index]
        count = len(example.people)
        inputs = {
            "tracklets": torch.empty(count, 3, layout.SIZE),
            "scenes": torch.empty(count, layout.WHOLE),
            "boxes": torch.tensor(example.boxes),
            "scores": torch.tensor(example.scores),
        }
        for place, person in enumerate(example.people.tolist()):
            for moment, rows in enumerate(self._around(person, example.time_ms)):
                inputs["tracklets"][place, moment] = rows[0] if len(rows) == 1 else rows.float().mean(0)
        if count:
            inputs["scenes"][:] = self._around(SCENE, example.time_ms)[1]
        if example.labels is not None:
            inputs["labels"] = torch.tensor(example.targets)
        return inputs

    def _around(self, person: int | None, time_ms: int) -> tuple[torch.Tensor, ...]:
        """The looks earlier in the segment, the keyframe's own, and the later ones. Its own fills any gap."""
        firsts, middles, rows = self._tracklets[person]
        own = int(firsts.searchsorted(time_ms, "right")) - 1
        start, end = middles.searchsorted([middles[own] - self._reach_ms, middles[own] + self._reach_ms + 1])
        now = rows[own : own + 1]
        return rows[start:own] if start < own else now, now, rows[own + 1 : end] if end > own + 1 else now
