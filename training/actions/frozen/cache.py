"""Keeps features with their movie: a file for each chunk and kind, which holds each look under its digest."""

import hashlib
from collections.abc import Callable, Sequence

import numpy as np

from training.actions.footage import Footage, Source
from training.actions.frozen.looks import Look
from training.actions.frozen.motion import STEP_MS

VERSION = 3  # raise it whenever the same footage would give other features

Key = tuple[object, ...]  # a word for the kind of features, then whatever else they depend on


def cached(source: Source, key: Key, make: Callable[[], np.ndarray]) -> np.ndarray:
    return np.frombuffer(source.cached(_file_name(key), lambda: make().astype("<f2").tobytes()), "<f2")


class CachedLooks:
    """One kind of features, for looks of one chunk. Those that were never described are `missing`.

    Should two jobs add to one file at once, what one of them added is lost, and is made again.
    """

    def __init__(self, footage: Footage, key: Key, looks: Sequence[Look], width: int) -> None:
        self._source, self._entry = footage.source, np.dtype([("look", "V16"), ("row", "<f2", width)])
        self._name = _file_name((*key, looks[0].chunk)) if looks else ""
        content = self._source.read_cache(self._name) if looks else b""
        entries = np.frombuffer(content, self._entry, len(content) // self._entry.itemsize)
        self._rows = dict(zip(entries["look"].tolist(), entries["row"], strict=True))
        self._digests = [_digest(_shown_in(footage, look)) for look in looks]
        pairs = zip(self._digests, looks, strict=True)
        self._new = {digest: look for digest, look in pairs if digest not in self._rows}
        self.missing = list(self._new.values())

    def add(self, rows: np.ndarray) -> None:
        """One for each that is missing."""
        if self.missing:
            self._rows.update(zip(self._new, rows.astype("<f2"), strict=True))
            self._source.write_cache(self._name, np.array(list(self._rows.items()), self._entry).tobytes())

    def rows(self) -> list[np.ndarray]:
        return [self._rows[digest] for digest in self._digests]


def _shown_in(footage: Footage, look: Look) -> Key:
    """It leaves out the person's id, which relinking elsewhere in the movie changes."""
    times = [*range(look.start_ms, look.end_ms, STEP_MS), look.end_ms]
    withheld = footage.withheld_within(look.start_ms - STEP_MS, look.end_ms + STEP_MS)
    return times, look.boxes(footage, times).tobytes(), *withheld


def _file_name(key: Key) -> str:
    return f"{key[0]}-{_digest(key).hex()}.f16"


def _digest(key: Key) -> bytes:
    return hashlib.sha256(repr((VERSION, key)).encode()).digest()[:16]
