"""Keeps several requests to a bucket under way, since a small file's time is nearly all waiting."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from django.conf import settings

AT_ONCE = 8
T = TypeVar("T")


def overlapped(calls: Iterable[Callable[[], T]]) -> Iterator[T]:
    """Their results, in order. It runs only a few calls ahead of its reader."""
    if not settings.BUCKET:
        yield from (call() for call in calls)
        return
    with ThreadPoolExecutor(AT_ONCE) as pool:
        under_way: deque[Future[T]] = deque()
        for call in calls:
            under_way.append(pool.submit(call))
            if len(under_way) == AT_ONCE:
                yield under_way.popleft().result()
        yield from (future.result() for future in under_way)
