"""Makes one whole frame of each interlaced one, at the time of its first field."""

from collections import deque
from collections.abc import Iterator
from fractions import Fraction
from itertools import chain, groupby

import av
import av.filter

Timed = tuple[int, av.VideoFrame]


def deinterlaced(timed: Iterator[Timed]) -> Iterator[Timed]:
    """Progressive frames pass through untouched."""
    for _, run in groupby(timed, lambda item: (item[1].width, item[1].height, item[1].format.name)):
        for item in run:
            if item[1].interlaced_frame:
                yield from _filtered(item, run)  # noqa: B031 - it takes the rest of the run
            else:
                yield item


def _filtered(first: Timed, rest: Iterator[Timed]) -> Iterator[Timed]:
    graph = av.filter.Graph()
    frame = first[1]
    graph.link_nodes(
        graph.add_buffer(width=frame.width, height=frame.height, format=frame.format, time_base=Fraction(1)),
        graph.add("bwdif", "mode=send_frame:deint=interlaced"),
        graph.add("buffersink"),
    ).configure()
    waiting: deque[tuple[int, int]] = deque()  # the filter answers one frame late, on a clock of its own

    def pulled() -> Timed:
        whole = graph.vpull()
        time, whole.duration = waiting.popleft()
        return time, whole

    for time, frame in chain([first], rest):
        frame.pts = time
        waiting.append((time, frame.duration))
        graph.vpush(frame)
        if len(waiting) > 1:
            yield pulled()
    graph.vpush(None)
    yield pulled()
