"""The steps of training, which every recipe and every process shares.

Order, augmentation and dropout follow from the seed and the step, so a resumed run takes the same steps.
"""

import math
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import torch
from torch import distributed
from torch.nn.parallel import DistributedDataParallel

from core.errors import BadInput
from training.actions.batches import (
    Read,
    device_of,
    fastest_convolutions,
    loaded,
    mixed_precision,
    needs_scaling,
)
from training.actions.model import ActionModel, Reader
from training.actions.weights import Checkpoint

WARM_UP = 0.05  # of all steps
LONGEST_GRADIENT = 10

Keyframes = Sequence[tuple[Reader, int]]


class Loop:
    def __init__(self, model: ActionModel, keyframes: Keyframes, seed: int, start: Checkpoint) -> None:
        self._model, self._keyframes, self._seed = model, keyframes, seed
        self._size = model.spec.settings["batch_size"]
        self.steps_per_epoch = math.ceil(len(keyframes) / self._size)
        self._all_steps = self.steps_per_epoch * model.spec.settings["epochs"]
        self._first_step, refitting = start.progress.step, start.progress.refitting
        self.last_step = self.steps_per_epoch * start.progress.best_epoch if refitting else self._all_steps
        model.load_state_dict(start.weights)
        self.optimiser = model.optimiser()
        self.optimiser.load_state_dict({**self.optimiser.state_dict(), "state": start.optimiser})

    def steps(self) -> Iterator[float]:
        """Takes each step that is left, and gives this process's loss."""
        model, optimiser, device = self._model, self.optimiser, device_of(self._model)
        shared = distributed.is_initialized()
        rank, processes = (distributed.get_rank(), distributed.get_world_size()) if shared else (0, 1)
        network = DistributedDataParallel(model) if shared else model
        scaler = torch.GradScaler(enabled=needs_scaling(device))
        peaks = [group["lr"] for group in optimiser.param_groups]
        dropout = (
            torch.cuda.default_generators[device.index] if device.type == "cuda" else torch.default_generator
        )
        batches = self._batches(rank, processes)
        for step, batch in enumerate(loaded(model, batches, recurring=True), self._first_step):
            dropout.manual_seed(hash((self._seed, step, rank)) % 2**63)
            for group, peak in zip(optimiser.param_groups, peaks, strict=True):
                group["lr"] = peak * self._rate(step)
            model.train()
            optimiser.zero_grad()
            with fastest_convolutions(model):
                with mixed_precision(device):
                    loss = network(batch)
                scaler.scale(loss).backward()
            scaler.unscale_(optimiser)
            torch.nn.utils.clip_grad_norm_(model.parameters(), LONGEST_GRADIENT)
            scaler.step(optimiser)
            scaler.update()
            # Reading it waits for the GPU, so that comes last.
            if not math.isfinite(value := loss.item()):
                raise BadInput("The loss is no longer a number. Train again with a lower learning_rate.")
            yield value

    def _rate(self, step: int) -> float:
        """A linear warm-up, then half a cosine."""
        warmth = min(1, (step + 1) / (WARM_UP * self._all_steps))
        return warmth * (1 + math.cos(math.pi * step / self._all_steps)) / 2

    def _batches(self, rank: int, processes: int) -> Iterator[list[Read]]:
        order = None
        for step in range(self._first_step, self.last_step):
            epoch, place = divmod(step, self.steps_per_epoch)
            if order is None or not place:
                shuffled = np.random.default_rng([self._seed, epoch]).permutation(len(self._keyframes))
                # The last batch is filled up from the first, so that no keyframe weighs more than another.
                filled = np.resize(shuffled, self.steps_per_epoch * min(self._size, len(shuffled)))
                order = filled.reshape(self.steps_per_epoch, -1)
            batch = np.resize(order[place], max(len(order[place]), processes))  # for tiny datasets
            yield [
                partial(*self._keyframes[chosen], np.random.default_rng([self._seed, epoch, chosen]))
                for chosen in batch[rank::processes]
            ]
