"""How many cores this process may keep busy."""

import math
import os
from contextlib import suppress
from pathlib import Path

QUOTA = Path("/sys/fs/cgroup/cpu.max")


def usable_cores() -> int:
    """A batch job is tied to some of the machine's cores, and a container may have a share of their time."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):  # no container, or "max"
        allowed, period = map(int, QUOTA.read_text().split())
        cores = min(cores, math.ceil(allowed / period))
    return cores
