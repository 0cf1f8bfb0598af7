"""Refusing tables that would not fit in memory. polars ends the whole process when it runs out."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

from core.errors import BadInput

# An import's peak, measured with one label a box, is under these plus the size of its files.
BASE_BYTES = 400 * 10**6
BYTES_PER_LINE = 220
BYTES_PER_TRACK_LINE = 500  # tables in pixels and frames gain columns on their way to keyframes
# Scoring's peak is under these when every line counts and every measure is taken.
SCORING_BASE_BYTES, BYTES_PER_DETECTION = 600 * 10**6, 150
# Libraries and threads reserve addresses that they never fill, and `ulimit -v` counts those too.
RESERVED_BYTES = 1150 * 10**6
SMALL_BYTES = 2**23
OWN_CGROUPS, CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def check_memory(paths: Sequence[Path], bytes_per_line: int = BYTES_PER_LINE) -> None:
    """Raises unless all these tables can be held and worked on at once."""
    size = sum(path.stat().st_size for path in paths)
    lines = sum(map(count_lines, paths)) if size > SMALL_BYTES else 0
    if lack := _shortfall(lines, BASE_BYTES, size + lines * bytes_per_line):
        subject = f"{paths[0].name} has" if len(paths) == 1 else "The files have"
        advice = "Take fewer movies at a time, or give it more memory."
        raise BadInput(f"{subject} {lines:,} lines, which need {lack} such lines. {advice}")


def check_detections(name: str, lines: int) -> None:
    """Raises unless a file of so many detections can be scored."""
    if lack := _shortfall(lines, SCORING_BASE_BYTES, lines * BYTES_PER_DETECTION):
        raise BadInput(
            f"{name} has {lines:,} lines, and scoring them needs {lack}. "
            "Only a keyframe's 50 best detections count, so leave out the others, or give it more memory."
        )


def _shortfall(lines: int, base_bytes: int, bytes_for_lines: int) -> str:
    """What the lines need and how many would fit, in words. Empty if they all fit."""
    needed = base_bytes + bytes_for_lines
    if not lines or (memory := usable_memory()) is None or needed <= memory:
        return ""
    most = lines * max(memory - base_bytes, 0) // bytes_for_lines // 10_000 * 10_000
    allowed = f"Tercet may use {max(memory, 0) / 2**30:.1f} GB here"
    return f"about {needed / 2**30:.1f} GB of memory. {allowed}, enough for {most:,}"


def count_lines(path: Path) -> int:
    """Old Macs end a line with CR alone."""
    with path.open("rb") as stream:
        return sum(
            block.count(b"\n") or block.count(b"\r") for block in iter(lambda: stream.read(2**20), b"")
        )


def usable_memory() -> int | None:
    """In bytes, where the system says."""
    return min(_limits(), default=None)


def _limits() -> Iterator[int]:
    """In bytes: the machine's, the process's, and those of its container or batch job."""
    if sys.platform == "win32":
        return
    import resource

    yield os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    for kind, reserved in ((resource.RLIMIT_DATA, 0), (resource.RLIMIT_AS, RESERVED_BYTES)):
        if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
            yield limit - reserved
    for line in OWN_CGROUPS.read_text().splitlines() if OWN_CGROUPS.exists() else ():
        group = PurePosixPath(line.split(":", 2)[-1].lstrip("/"))
        for folder in (group, *group.parents):
            for file in (folder / "memory.max", "memory" / folder / "memory.limit_in_bytes"):
                with suppress(OSError, ValueError):  # no such group, or "max"
                    yield int((CGROUPS / file).read_text())
