"""Reads keyframes' inputs in batches, ahead of the model where that means decoding video."""

import math
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice, tee

import numpy as np
import torch
from torch import Tensor, distributed

from core.cores import usable_cores
from detection.hardware import fast_dtype
from formats.memory import usable_memory
from training.actions.crew import ALONE, MOST_HELPERS, Crew, helper_count
from training.actions.model import ActionModel, Inputs
from training.actions.shelf import Shelf

BATCHES_AHEAD = 2
# For pictures, and again for flow: enough for clips that overlap, and the share of memory for later epochs.
LEAST_ROOM = 2**27
GPU_SHARE, CPU_SHARE = 1 / 8, 1 / 32

Read = Callable[[], Inputs]


class _Reading(threading.local):
    """What the readers that `loaded` calls have in common. One that is called elsewhere is on its own."""

    crew = ALONE
    shelf = Shelf(0)


reading = _Reading()


def device_of(model: ActionModel) -> torch.device:
    return next(model.parameters()).device


def loaded(
    model: ActionModel, batches: Iterable[Sequence[Read]], recurring: bool = False
) -> Iterator[list[Inputs]]:
    """On the model's device. Say if keyframes are `recurring`, or in no order, and more of them is kept."""
    device = device_of(model)
    as_asked = ([read() for read in batch] for batch in batches)
    for batch in _ahead(model, batches, recurring) if model.reads_video else as_asked:
        if device.type != "cpu":
            batch = [{name: one.to(device, non_blocking=True) for name, one in own.items()} for own in batch]
        yield batch


def _ahead(model: ActionModel, batches: Iterable[Sequence[Read]], recurring: bool) -> Iterator[list[Inputs]]:
    device = device_of(model)
    on_gpu = device.type == "cuda"
    processes = distributed.get_world_size() if distributed.is_initialized() else 1
    helpers = helper_count(on_gpu, processes)
    share = recurring * (GPU_SHARE if on_gpu else CPU_SHARE) / processes
    shelf = Shelf(max(LEAST_ROOM, int(share * (usable_memory() or 0))))

    def task(read: Read) -> Inputs:
        reading.crew, reading.shelf = crew, shelf
        return _pinned(read(), device) if on_gpu else read()

    batches, to_read = tee(batches)
    ahead = BATCHES_AHEAD * math.ceil(model.spec.settings["batch_size"] / processes)
    threads = helpers or min(max(1, usable_cores() // processes), MOST_HELPERS)
    try:
        with Crew(threads, helpers) as crew:
            inputs = crew.in_order((partial(task, read) for read in chain.from_iterable(to_read)), ahead)
            for batch in batches:
                yield list(islice(inputs, len(batch)))
    finally:
        shelf.clear()  # the error of a read that was cut short holds the shelf until a garbage collection


def _pinned(inputs: Inputs, device: torch.device) -> Inputs:
    """In memory that the GPU copies from by itself, while the caller gets on with the step."""

    def pinned(tensor: Tensor) -> Tensor:
        copy = torch.empty_strided(tensor.shape, tensor.stride(), dtype=tensor.dtype, pin_memory=True)
        np.copyto(copy.numpy(), tensor.numpy())  # torch's own copy would start a thread for each core
        return copy

    with torch.cuda.device(device):  # a new thread starts on the first GPU, and would take memory there
        return {name: pinned(tensor) for name, tensor in inputs.items()}


@contextmanager
def fastest_convolutions(model: ActionModel) -> Iterator[None]:
    """Clips are all of one size, so cuDNN can time its algorithms once. The proposer's pictures are not."""
    before, torch.backends.cudnn.benchmark = torch.backends.cudnn.benchmark, model.reads_video
    try:
        yield
    finally:
        torch.backends.cudnn.benchmark = before


def mixed_precision(device: torch.device) -> torch.autocast:
    """On a GPU: bfloat16, or float16 on cards that are older than it."""
    return torch.autocast(
        "cuda", torch.float16 if needs_scaling(device) else torch.bfloat16, enabled=device.type == "cuda"
    )


def needs_scaling(device: torch.device) -> bool:
    return device.type == "cuda" and fast_dtype(device) != torch.bfloat16
