"""Shares a loop's steps among processes, one for each GPU. The caller is the first of them."""

import multiprocessing
import os
import pickle
import socket
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from tempfile import TemporaryDirectory

import django
import torch
from django.apps import apps
from torch import distributed

from detection.hardware import working_gpus
from jobs.child import exit_with_parent
from training.actions.batches import device_of
from training.actions.footage import Footage
from training.actions.loop import Keyframes, Loop
from training.actions.model import ActionModel, Reader
from training.actions.recipe import Spec
from training.actions.weights import Checkpoint

PATIENCE = timedelta(hours=6)  # the others wait while the first scores the tuning movies


def keyframes_of(movies: Sequence[Footage], readers: Sequence[Reader]) -> Keyframes:
    pairs = zip(movies, readers, strict=True)
    return [(reader, index) for movie, reader in pairs for index in range(len(movie.examples))]


def processes_for(model: ActionModel) -> int:
    on_gpu = device_of(model).type == "cuda"
    if sys.platform == "win32" or (on_gpu and not distributed.is_nccl_available()):
        return 1  # Windows has no NCCL, and names its loopback interface differently
    wanted = model.spec.settings["processes"]
    if not (wanted or model.reads_video):
        return 1  # a head on cached features keeps no GPU busy
    gpus = working_gpus() if on_gpu else 0
    wanted = wanted or gpus
    return max(1, min(wanted, gpus or wanted, model.spec.settings["batch_size"]))


@contextmanager
def others_helping(
    model: ActionModel, movies: Sequence[Footage], seed: int, start: Checkpoint
) -> Iterator[None]:
    if (processes := processes_for(model)) == 1:
        yield
        return
    spawn, device = multiprocessing.get_context("spawn"), device_of(model).type
    with TemporaryDirectory() as folder:
        meeting = Path(folder, "meeting").as_uri()
        ready, announce = spawn.Pipe(duplex=False)
        footage = apps.ready, pickle.dumps(movies)
        work = (
            processes,
            meeting,
            device,
            announce,
            type(model),
            model.spec,
            footage,
            seed,
            start.to_bytes(),
        )
        others = [spawn.Process(target=_help, args=(rank, *work)) for rank in range(1, processes)]
        try:
            for other in others:
                other.start()
            for _ in others:  # meeting a process that has died would take all of PATIENCE
                if wait([ready, *(other.sentinel for other in others)]) != [ready]:
                    raise OSError("A training process stopped before its first step. See the worker's log.")
                ready.recv()
            with _group(0, processes, meeting, device), _dying_with(others if device == "cuda" else []):
                yield
        finally:
            for other in others:
                if other.pid:
                    other.kill()
                    other.join()


@contextmanager
def _dying_with(others: Sequence[BaseProcess]) -> Iterator[None]:
    """NCCL does not notice a dead peer. Exiting has the worker start the job again, from its checkpoint."""
    left = threading.Event()

    def watch() -> None:
        wait([other.sentinel for other in others])
        if not left.is_set():
            os._exit(1)

    if others:
        threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        left.set()


def _help(
    rank: int,
    processes: int,
    meeting: str,
    device: str,
    announce: Connection,
    kind: type[ActionModel],
    spec: Spec,
    footage: tuple[bool, bytes],
    seed: int,
    start: bytes,
) -> None:
    exit_with_parent()
    uses_django, pickled = footage
    if uses_django:  # stored movies name rows of the database, and can be unpickled only after this
        django.setup()
    movies = pickle.loads(pickled)
    if device == "cuda":
        torch.cuda.set_device(rank)
    model = kind(spec).to(device)
    keyframes = keyframes_of(movies, [model.reader(movie) for movie in movies])
    loop = Loop(model, keyframes, seed, Checkpoint.from_bytes(start))
    announce.send(rank)
    with _group(rank, processes, meeting, device):
        for _ in loop.steps():
            pass


@contextmanager
def _group(rank: int, processes: int, meeting: str, device: str) -> Iterator[None]:
    # Left alone, both backends would listen on the machine's public address.
    loopback = socket.if_indextoname(1)
    os.environ.update(GLOO_SOCKET_IFNAME=loopback, NCCL_SOCKET_IFNAME=loopback)
    backend = "nccl" if device == "cuda" else "gloo"
    distributed.init_process_group(backend, meeting, PATIENCE, processes, rank)
    try:
        yield
        distributed.barrier()
    except BaseException:
        if device == "cuda":  # destroying it would wait for peers that are in the middle of a step
            distributed.distributed_c10d._abort_process_group()
        raise
    finally:
        if distributed.is_initialized():
            distributed.destroy_process_group()
