"""What each door cost on one project, and what it is compared with."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Baseline(NamedTuple):
    name: str
    seconds: float

    def plus(self, other: "Baseline") -> "Baseline":
        return Baseline(f"{self.name} + {other.name}", self.seconds + other.seconds)


HELP_LIMIT = Baseline("limit for help", 0.3)
PAGE_LIMIT = Baseline("limit for a page", 0.5)
# Label Studio 1.23.2 on SQLite, set up for the same task.
RIVAL_CYCLE = Baseline("Label Studio's cycle", 1 / 7.6)
RIVAL_START = Baseline("Label Studio's start", 5.9)
RIVAL_FIRST_START = Baseline("Label Studio's first start", 28)


class Timing(NamedTuple):
    wall_s: float
    cpu_s: float
    queries: int | None
    baseline: Baseline | None


@dataclass
class Timings:
    doors: dict[str, Timing] = field(default_factory=dict)
    not_timed: dict[str, str] = field(default_factory=dict)  # and why
    size: dict[str, int] = field(default_factory=dict)
