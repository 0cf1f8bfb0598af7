"""Reads keyframes' inputs in batches, ahead of the model where that means decoding video."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import torch

from detection.hardware import fast_dtype
from training.actions.model import ActionModel, Inputs

MOST_THREADS = 8
BATCHES_AHEAD = 2

Read = Callable[[], Inputs]


def device_of(model: ActionModel) -> torch.device:
    return next(model.parameters()).device


def loaded(model: ActionModel, batches: Iterable[Sequence[Read]]) -> Iterator[list[Inputs]]:
    device = device_of(model)
    for batch in _ahead(batches) if model.reads_video else ([read() for read in batch] for batch in batches):
        if device.type != "cpu":
            batch = [{name: tensor.to(device) for name, tensor in inputs.items()} for inputs in batch]
        yield batch


def _ahead(batches: Iterable[Sequence[Read]]) -> Iterator[list[Inputs]]:
    waiting: deque[list[Future[Inputs]]] = deque()
    with ThreadPoolExecutor(min(MOST_THREADS, os.cpu_count() or 1)) as threads:
        for batch in batches:
            waiting.append([threads.submit(read) for read in batch])
            if len(waiting) > BATCHES_AHEAD:
                yield [future.result() for future in waiting.popleft()]
        while waiting:
            yield [future.result() for future in waiting.popleft()]


def mixed_precision(device: torch.device) -> torch.autocast:
    """On a GPU: bfloat16, or float16 on cards that are older than it."""
    return torch.autocast(
        "cuda", torch.float16 if needs_scaling(device) else torch.bfloat16, enabled=device.type == "cuda"
    )


def needs_scaling(device: torch.device) -> bool:
    return device.type == "cuda" and fast_dtype(device) != torch.bfloat16
