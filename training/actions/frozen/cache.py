"""Keeps features with their movie: a file for each chunk and kind, which holds each look under its digest."""

import hashlib
from collections.abc import Callable, Sequence

import numpy as np

from training.actions.footage import Footage, Source
from training.actions.frozen.looks import Look
from training.actions.frozen.motion import STEP_MS

VERSION = 2  # raise it whenever the same footage would give other features

Key = tuple[object, ...]  # a word for the kind of features, then whatever else they depend on


def cached(source: Source, key: Key, make: Callable[[], np.ndarray]) -> np.ndarray:
    return np.frombuffer(source.cached(_file_name(key), lambda: make().astype("<f2").tobytes()), "<f2")


def cached_looks(
    footage: Footage, key: Key, looks: Sequence[Look], width: int, make: Callable[[list[Look]], np.ndarray]
) -> np.ndarray:
    """(looks, width) float16, for looks of one chunk. `make` gets only those that were never described.

    Should two jobs add to one file at once, what one of them added is lost, and is made again.
    """
    shown = [_shown_in(footage, look) for look in looks]
    name, entry = _file_name((*key, looks[0].chunk)), np.dtype([("look", "V16"), ("row", "<f2", width)])
    content = footage.source.read_cache(name)
    # Version 0.1.0 named a file for all of a chunk's looks together.
    if not content and (earlier := footage.source.read_cache(_file_name((*key, shown)))):
        return np.frombuffer(earlier, "<f2").reshape(len(looks), width)
    entries = np.frombuffer(content, entry, len(content) // entry.itemsize)
    rows = dict(zip(entries["look"].tolist(), entries["row"], strict=True))
    digests = [_digest(one) for one in shown]
    if new := {digest: look for digest, look in zip(digests, looks, strict=True) if digest not in rows}:
        rows.update(zip(new, make(list(new.values())).astype("<f2"), strict=True))
        footage.source.write_cache(name, np.array(list(rows.items()), entry).tobytes())
    return np.stack([rows[digest] for digest in digests])


def _shown_in(footage: Footage, look: Look) -> Key:
    """It leaves out the person's id, which relinking elsewhere in the movie changes."""
    times = [*range(look.start_ms, look.end_ms, STEP_MS), look.end_ms]
    withheld = footage.withheld_within(look.start_ms - STEP_MS, look.end_ms + STEP_MS)
    return times, look.boxes(footage, times).tobytes(), *withheld


def _file_name(key: Key) -> str:
    return f"{key[0]}-{_digest(key).hex()}.f16"


def _digest(key: Key) -> bytes:
    return hashlib.sha256(repr((VERSION, key)).encode()).digest()[:16]
