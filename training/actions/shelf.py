"""Keeps what has been read, so that clips that overlap, and later epochs, do not read it again."""

import threading
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Future
from typing import NamedTuple

import numpy as np

ENTRY_BYTES = 500  # what a key and its place cost


class Key(NamedTuple):
    kind: str
    owner: Hashable
    time_ms: int


Arrays = dict[Key, np.ndarray]


class Shelf:
    """For many threads. Each kind has `room` bytes, and what has lain unused longest goes first."""

    def __init__(self, room: int) -> None:
        self._room, self._lock = room, threading.Lock()
        self._kept: dict[str, OrderedDict[Key, tuple[np.ndarray, int]]] = defaultdict(OrderedDict)
        self._used: Counter[str] = Counter()
        self._promised: dict[Key, Future[Arrays]] = {}

    def fetch(self, keys: Sequence[Key], make: Callable[[list[Key]], Arrays]) -> Arrays:
        """`make` gets those that are neither here nor being made by another thread."""
        found: Arrays = {}
        own: Future[Arrays] = Future()
        with self._lock:
            for key in keys:
                if key in (kept := self._kept[key.kind]):
                    kept.move_to_end(key)
                    found[key] = kept[key][0]
            awaited = {key: self._promised.setdefault(key, own) for key in keys if key not in found}
        # Before waiting for others, so that no two threads wait for each other.
        if missing := [key for key, promise in awaited.items() if promise is own]:
            made: Arrays = {}
            try:
                own.set_result(made := make(missing))
            except BaseException as error:
                own.set_exception(error)
            self._keep(missing, made)
        return found | {key: promise.result()[key] for key, promise in awaited.items()}

    def clear(self) -> None:
        with self._lock:
            self._kept.clear()
            self._used.clear()

    def _keep(self, promised: list[Key], made: Arrays) -> None:
        sharing = Counter(map(id, made.values()))  # a frame that stays on screen is one array at many times
        with self._lock:
            for key in promised:
                del self._promised[key]
            for key, array in made.items():
                kept, size = self._kept[key.kind], array.nbytes // sharing[id(array)] + ENTRY_BYTES
                kept[key] = array, size
                self._used[key.kind] += size
                while self._used[key.kind] > self._room:
                    self._used[key.kind] -= kept.popitem(last=False)[1][1]
