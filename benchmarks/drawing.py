"""The time and memory that writing a prediction's files takes, on a long video with simulated detections.

python -m benchmarks.drawing [--minutes 180] [--fps 25] [--height 480] [--json]
"""

import json
import resource
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import cycle
from pathlib import Path

import click
import numpy as np

from movies.decoding import Frame, frames
from movies.overlay.encoder import encode
from training.actions.footage import FileSource, Footage
from training.actions.recipe import ActionClass
from training.prediction.moments import Moment
from training.prediction.writer import write_prediction

CLASSES = [ActionClass(number, f"action {number}", "") for number in range(1, 81)]
PEOPLE, SHOT_SECONDS = 3, 10


@dataclass(frozen=True)
class Looped(FileSource):
    """One second of video, over and over."""

    def frames(self, start_ms: int, end_ms: int, short_side: int | None) -> Iterator[Frame]:
        time_ms = start_ms
        for frame in cycle(frames(self.path, short_side=short_side)):
            if time_ms >= end_ms:
                return
            until_ms = time_ms + frame.end_ms - frame.time_ms
            yield replace(frame, time_ms=time_ms, end_ms=until_ms)
            time_ms = until_ms


def peak_mb() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> (20 if sys.platform == "darwin" else 10)


def moments(seconds: int, peaks: list[int]) -> Iterator[Moment]:
    random = np.random.default_rng(0)
    for second in range(seconds):
        peaks[second * 10 // seconds] = peak_mb()
        first = second // SHOT_SECONDS * PEOPLE
        corners = random.uniform(0, 0.6, (PEOPLE, 2))
        scores = random.random((PEOPLE, len(CLASSES)), np.float32) ** 20
        yield Moment(
            second * 1000, [*range(first, first + PEOPLE)], np.hstack([corners, corners + 0.4]), scores
        )


@click.command()
@click.option("--minutes", type=click.IntRange(1), default=180, show_default=True)
@click.option("--fps", type=click.IntRange(1, 100), default=25, show_default=True)
@click.option("--height", type=click.IntRange(32), default=480, show_default=True)
@click.option("--json", "as_json", is_flag=True)
def main(minutes: int, fps: int, height: int, as_json: bool) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, peaks = Path(name), [0] * 10
        ramps = (np.indices((height, height * 16 // 9, 3)).sum(0) % 256).astype(np.uint8)
        second = ((np.roll(ramps, n, 1), n * 1000 // fps, (n + 1) * 1000 // fps) for n in range(fps))
        encode(folder / "second.mp4", second)
        footage = Footage("long", Looped(folder / "second.mp4"), 0, minutes * 60_000, 1000, [])
        began = time.process_time()
        write_prediction(folder, footage, CLASSES, moments(minutes * 60, peaks), 0.5)
        results = {
            "frames": minutes * 60 * fps,
            "cpu_s": round(time.process_time() - began, 1),
            "peak_mb_after_a_tenth": peaks[0],
            "peak_mb": peak_mb(),
        }
    click.echo(
        json.dumps(results) if as_json else "\n".join(f"{key}: {value}" for key, value in results.items())
    )


if __name__ == "__main__":
    main()
