"""How many detections can be scored. polars ends the whole process when memory runs out."""

from pathlib import Path

from core.errors import BadInput
from formats.memory import SMALL_BYTES, count_lines, usable_memory

# The peak is under these when every line counts and every measure is taken.
BASE_BYTES = 600 * 10**6
BYTES_PER_LINE = 150


def check_lines(name: str, lines: int) -> None:
    needed, memory = BASE_BYTES + lines * BYTES_PER_LINE, usable_memory()
    if memory is not None and needed > memory:
        most = max(memory - BASE_BYTES, 0) // BYTES_PER_LINE // 10_000 * 10_000
        raise BadInput(
            f"{name} has {lines:,} lines, and scoring them needs about {needed / 2**30:.1f} GB of memory. "
            f"Tercet may use {max(memory, 0) / 2**30:.1f} GB here, enough for {most:,}. Only a keyframe's 50 "
            "best detections count, so leave out the others, or give it more memory."
        )


def check_file(path: Path) -> None:
    if path.stat().st_size > SMALL_BYTES:
        from formats.ava import detection_batches  # polars is slow to import

        next(detection_batches(path))  # more memory would not help a file that is faulty from its start
        check_lines(path.name, count_lines(path))
