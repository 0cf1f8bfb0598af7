"""Shares the reading of footage among the cores. What is read never depends on how many there are."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from typing import Any, TypeVar

from core.cores import usable_cores
from formats.memory import usable_memory
from training.actions.footage import Footage
from training.actions.helper import dismiss_helpers, in_helper

T = TypeVar("T")

MOST_HELPERS = 16  # for each GPU
BYTES_PER_HELPER = 2**30  # it and its results take a fraction of this, and the rest is left to the model
PIECE = 64  # boxes that a helper is given at once: enough to be worth opening the video for


def helper_count(on_gpu: bool, processes: int = 1) -> int:
    """For each of the `processes` that share the machine. A model on two cores needs both itself."""
    cores = usable_cores() // processes
    if cores <= 2:
        return cores if on_gpu and cores * processes > 1 else 0
    memory = usable_memory()
    fitting = MOST_HELPERS if memory is None else memory // processes // BYTES_PER_HELPER
    return max(0, min(cores - 1, fitting, MOST_HELPERS))


class Crew(ExitStack):
    """Threads that each see to one task, and helper processes to which they hand the work on pixels.

    With no threads, or no helpers, the caller does that work. Leaving it drops whatever has not begun.
    Helpers stay for the next crew, unless the work failed or was given up.
    """

    def __init__(self, threads: int = 0, helpers: int = 0) -> None:
        super().__init__()
        self.push(lambda kind, error, traceback: dismiss_helpers() if error else None)
        self._threads = threads
        self._tasks = self._pool(threads)
        self._waiting_on_helpers = self._pool(helpers)
        self._model_thread = self._pool(min(threads, 1))

    def _pool(self, size: int) -> ThreadPoolExecutor | None:
        if not size:
            return None
        pool = ThreadPoolExecutor(size)
        self.callback(pool.shutdown, cancel_futures=True)  # last made, first shut: so tasks are cut short
        return pool

    def in_order(self, tasks: Iterable[Callable[[], T]], ahead: int = 0) -> Iterator[T]:
        """Their results. It works `ahead` of the caller, or further if that would leave threads idle."""
        return _in_order(self._tasks, tasks, max(ahead, 2 * self._threads))

    def in_turn(self, call: Callable[[], T]) -> T:
        """For a model, which serves one task at a time and keeps working memory for each thread it meets."""
        return self._model_thread.submit(call).result() if self._model_thread else call()

    def read(
        self, work: Callable[..., Iterable[T]], footage: Footage, span_ms: tuple[int, int], *rest: Any
    ) -> Iterable[T]:
        """`work(footage, *rest)`, which may look at the frames from the span's first time to its last."""
        if not self._waiting_on_helpers:
            return work(footage, *rest)
        return self._waiting_on_helpers.submit(_handed_over, work, footage, span_ms, *rest).result()

    def read_in_pieces(
        self,
        work: Callable[..., Iterable[T]],
        footage: Footage,
        plan: Mapping[int, Sized],
        *rest: Any,
        reach_ms: int = 0,
    ) -> Iterator[T]:
        """`work(footage, plan, *rest)`, which goes through the boxes that `plan` has for each time, in order.

        It may look `reach_ms` past a time, and must carry nothing over from one time to the next.
        """
        if not self._waiting_on_helpers:
            yield from work(footage, plan, *rest)
            return
        calls = (
            partial(_handed_over, work, footage, (min(piece), max(piece) + reach_ms), piece, *rest)
            for piece in _pieces(plan)
        )
        for results in _in_order(self._waiting_on_helpers, calls, MOST_HELPERS):
            yield from results


ALONE = Crew()


def _handed_over(
    work: Callable[..., Iterable[T]], footage: Footage, span_ms: tuple[int, int], *rest: Any
) -> list[T]:
    return in_helper(work, footage.excerpt(*span_ms), *rest)


def _pieces(plan: Mapping[int, Sized]) -> Iterator[dict[int, Sized]]:
    piece, boxes = {}, 0
    for time_ms in sorted(plan):
        piece[time_ms] = plan[time_ms]
        if (boxes := boxes + len(plan[time_ms])) >= PIECE:
            yield piece
            piece, boxes = {}, 0
    if piece:
        yield piece


def _in_order(pool: ThreadPoolExecutor | None, calls: Iterable[Callable[[], T]], ahead: int) -> Iterator[T]:
    if not pool:
        yield from (call() for call in calls)
        return
    under_way: deque[Future[T]] = deque()
    for call in calls:
        under_way.append(pool.submit(call))
        if len(under_way) > ahead:
            yield under_way.popleft().result()
    while under_way:
        yield under_way.popleft().result()
