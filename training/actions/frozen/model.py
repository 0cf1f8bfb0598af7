"""The default recipe: a head on the cached features of a backbone that is never changed."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from core.errors import BadInput
from training.actions.footage import Footage, Source
from training.actions.frozen.features import Extractor
from training.actions.frozen.head import Head
from training.actions.frozen.looks import LOOK_MS
from training.actions.frozen.network import Network, blocks_of
from training.actions.frozen.reader import Features
from training.actions.model import ActionModel, Inputs, Reader
from training.actions.recipe import Spec

STARTING_PEOPLE = 4000  # the closed form costs the cube of their number
PROMPTS = ["{action}", "a {subject} doing {action}"]
WEIGHT_DECAY = 0.05
# Steps on few examples only spoil the start. With this many seconds of people, they are half their size.
HALF_PACE_SECONDS = 10_000

# What tells the actor from bystanders. Fitted to DETR's boxes on J-HMDB's training clips.
AREA, OFF_CENTRE, CONFIDENCE = 2, -9, 4


class FrozenModel(ActionModel):
    reads_video = False
    fingerprint: Tensor
    one_actor: Tensor
    pace: Tensor

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self.head = Network(len(spec.classes))
        self.register_buffer("fingerprint", torch.zeros(32, dtype=torch.uint8))  # of the backbone, once begun
        self.register_buffer("one_actor", torch.tensor(False))
        self.register_buffer("pace", torch.tensor(1.0))
        self._first_source: Source | None = None

    @cached_property
    def _extractor(self) -> Extractor:
        return Extractor(
            self.spec.settings["backbone"], self.spec.settings["frames"], self.fingerprint.device
        )

    def reader(self, footage: Footage) -> Reader:
        (reader,) = self.readers([footage])
        return reader

    def readers(self, movies: Sequence[Footage]) -> Iterator[Reader]:
        if self.fingerprint.any() and bytes(self.fingerprint.tolist()) != self._extractor.fingerprint:
            raise BadInput(
                f"The backbone “{self.spec.settings['backbone']}” is not the one that this model was trained "
                "on. Put the earlier one back, or train again."
            )
        for footage, described in zip(movies, self._extractor.described(movies), strict=True):
            self._first_source = self._first_source or footage.source
            yield Features(footage, described, self.spec.segment_ms)

    @torch.no_grad()
    def begin(self, keyframes: Sequence[tuple[Reader, int]]) -> None:
        # Shuffled, since keyframes come movie by movie and only the first few thousand people are used.
        sample, count = [], 0
        for chosen in np.random.default_rng(0).permutation(len(keyframes)):
            read, index = keyframes[chosen]
            sample.append(read(index, None))
            count += len(sample[-1]["boxes"])
            if count >= STARTING_PEOPLE:
                break
        if not count:
            raise BadInput("There is nobody on the training keyframes to learn from.")
        people = _joined(sample)
        blocks = {name: block.numpy() for name, block in blocks_of(people).items()}
        seconds = count * len(keyframes) / len(sample) * min(1, self.spec.interval_ms / LOOK_MS)
        self.pace.fill_(seconds / (seconds + HALF_PACE_SECONDS))
        repeats = max(1, count / seconds)
        self.head.start_from(Head.fit(blocks, people["labels"].numpy(), repeats, self._names()))
        self.fingerprint.copy_(torch.tensor(list(self._extractor.fingerprint)))
        alone = all(len(inputs["boxes"]) <= 1 for inputs in sample)
        self.one_actor.fill_(alone and self.spec.settings["discount_bystanders"])

    def _names(self) -> np.ndarray:
        """(classes, layout.WHOLE). They are cached with a movie, so that retraining loads no backbone."""
        assert self._first_source
        actions = [entry.name.replace("_", " ") for entry in self.spec.classes]
        texts = [
            prompt.format(action=action, subject=self.spec.subject)
            for action in actions
            for prompt in PROMPTS
        ]
        directions = self._extractor.directions(self._first_source, texts)
        return directions.reshape(len(actions), len(PROMPTS), -1).mean(1, np.float32)

    def optimiser(self) -> torch.optim.Optimizer:
        start = list(self.head.linear.parameters())
        rest = [weights for name, weights in self.head.named_parameters() if not name.startswith("linear.")]
        groups = [{"params": start, "weight_decay": 0}, {"params": rest, "weight_decay": WEIGHT_DECAY}]
        return torch.optim.AdamW(groups, self.spec.settings["learning_rate"] * self.pace.item(), fused=True)

    def forward(self, batch: list[Inputs]) -> Tensor:
        people = _joined(batch)
        return self.outputs.loss(self.head(people), people["labels"])

    def classify(self, batch: list[Inputs]) -> list[np.ndarray]:
        counts = [len(inputs["boxes"]) for inputs in batch]
        scores = list(self.outputs.probabilities(self.head(_joined(batch))).split(counts))
        if self.one_actor:
            scores = [
                rows * chances_of_being_the_actor(one)[:, None]
                for rows, one in zip(scores, batch, strict=True)
            ]
        return [rows.detach().cpu().numpy() for rows in scores]


def _joined(batch: list[Inputs]) -> Inputs:
    """Everyone in one table, with the keyframe that each is on."""
    people = {name: torch.cat([inputs[name] for inputs in batch]) for name in batch[0]}
    counts = torch.tensor([len(inputs["boxes"]) for inputs in batch], device=people["boxes"].device)
    return {**people, "keyframes": torch.repeat_interleave(counts)}


def chances_of_being_the_actor(keyframe: Inputs) -> Tensor:
    """(n,), summing to one, for data that labels only one person on a keyframe.

    Whoever is filmed tends to be large, central and plainly seen.
    """
    x1, y1, x2, y2 = keyframe["boxes"].T
    area = ((x2 - x1) * (y2 - y1)).clamp(min=1e-6)
    off_centre = ((x1 + x2) / 2 - 0.5).abs()
    sureness = keyframe["scores"].clamp(min=1e-6)
    return (AREA * area.log() + OFF_CENTRE * off_centre + CONFIDENCE * sureness.log()).softmax(0)
