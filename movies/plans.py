"""Which moments of a movie are keyframes, and where their segments start."""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property

from core.errors import BadInput
from movies.windows import clock

MAX_DURATION_MS = 48 * 3600 * 1000
PART_MS = 10_000
MOST_KEYFRAMES = 30  # in one task, and so in one clip


@dataclass(frozen=True)
class CutPlan:
    interval_ms: int = 1000
    segment_ms: int = 3000
    window: tuple[int, int] | None = None
    extra_times_ms: tuple[int, ...] = ()  # keyframes off the grid, which imported labels name

    def __post_init__(self) -> None:
        if self.interval_ms <= 0 or self.segment_ms <= 0:
            raise BadInput("The keyframe interval and the segment length must be more than zero.")
        if self.window and not self._grid and not self._extra_times:
            raise BadInput(
                f"The window {clock(self.start_ms)}-{clock(self.end_ms)} is too short: "
                f"no keyframe's {self.segment_ms / 1000:g}-second segment fits in it."
            )

    @property
    def start_ms(self) -> int:
        return self.window[0] if self.window else 0

    @property
    def end_ms(self) -> int:
        return self.window[1] if self.window else MAX_DURATION_MS

    @property
    def margin_ms(self) -> int:
        """How much footage a keyframe on the grid needs on each side: in a window, half a segment."""
        return -(-self.segment_ms // 2) if self.window else 0

    def keyframes(self, start_ms: int, end_ms: int) -> list[int]:
        """Those in [start_ms, end_ms), in order."""
        found: set[int] = set()
        for times in (self._grid, self._extra_times):
            found.update(times[bisect_left(times, start_ms) : bisect_left(times, end_ms)])
        return sorted(found)

    def keyframe_before(self, time_ms: int) -> int | None:
        places = ((times, bisect_left(times, time_ms)) for times in (self._grid, self._extra_times))
        return max((times[place - 1] for times, place in places if place), default=None)

    def starts_segment(self, start_ms: int, end_ms: int) -> bool:
        """Whether any keyframe's segment starts in [start_ms, end_ms)."""
        lead = self.segment_ms // 2
        return bool(self.keyframes(start_ms + lead, end_ms + lead))

    def fits(self, keyframe_ms: int, movie_end_ms: int) -> bool:
        """A movie can end before its window does, and so cut a segment short."""
        return keyframe_ms + self.margin_ms <= movie_end_ms or keyframe_ms in self.extra_times_ms

    @cached_property
    def _grid(self) -> range:
        first = -(-(self.start_ms + self.margin_ms) // self.interval_ms) * self.interval_ms
        return range(first, self.end_ms - self.margin_ms + 1, self.interval_ms)

    @cached_property
    def _extra_times(self) -> list[int]:
        return sorted(time for time in self.extra_times_ms if self.start_ms <= time < self.end_ms)
