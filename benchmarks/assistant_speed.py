"""What the assistant's model costs, in CPU time: a fit on a large project, and describing a keyframe.

The project is whole-scene, with generated descriptions, and a fifth of it is answered. Describing is timed on
a generated video, or on VIDEO, without bfloat16.
"""

import json
import os
import resource
from collections.abc import Callable
from pathlib import Path
from time import process_time
from typing import Any
from unittest.mock import patch

import click
import numpy as np

from tests.support.harness import scratch_site

MOVIE_SECONDS, LABELS = 1800, 10


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    started = process_time()
    return work(), process_time() - started


def large_project(hours: float) -> tuple[Any, np.ndarray]:
    """And the true label of each row."""
    from annotation.movie_lock import changing
    from consensus.models import Truth
    from detection.scene_boxes import add_scene_boxes
    from projects.new_project import create_project
    from projects.vocabulary import NewLabel
    from tests.support.generated_rows import generated_rows
    from tests.support.scenes import bare_movie, drain
    from training.assistant import compact, descriptions

    names = [NewLabel(f"label {number}") for number in range(LABELS)]
    project = create_project("large", names, whole_scene=True, assisted=True)
    label_ids = list(project.labels.values_list("pk", flat=True))
    count, shares = max(1, round(hours * 3600 / MOVIE_SECONDS)), 1 / np.arange(1, LABELS + 1)
    generator, all_states = np.random.default_rng(0), []
    looks = generator.standard_normal((LABELS, compact.SIZE))
    for number in range(count):
        _, states = generated_rows(1, MOVIE_SECONDS, shares / shares.sum(), seed=number)
        all_states.append(states)
        with changing(bare_movie(project, MOVIE_SECONDS, f"movie {number}").pk) as movie:
            add_scene_boxes(movie, movie.keyframes.all())
        answered = [second for second in range(MOVIE_SECONDS) if second // 4 % 5 == 0]
        boxes = dict(movie.boxes.values_list("time_ms", "pk"))
        movie.keyframes.filter(time_ms__in=[1000 * second for second in answered]).update(ready=True)
        Truth.objects.bulk_create(
            Truth(box_id=boxes[1000 * second], label_id=label_ids[states[second]]) for second in answered
        )

        def generate(movie: Any, boxes: Any, rows: np.ndarray, times_ms: Any, states: Any = states) -> None:
            boxes.descriptions[rows] = generator.normal(looks[states[rows]], 8)
            boxes.described[rows] = True

        with (
            patch.object(descriptions, "_describe", generate),
            patch.object(descriptions.movie_described, "send"),
        ):
            descriptions.describe_movie.enqueue(movie)
            drain("training")
    return project, np.concatenate(all_states)


def fitting(hours: float) -> dict[str, float]:
    from training.assistant.chooser import choose, stretch_keyframes
    from training.assistant.fitting import fit
    from training.assistant.planning import PLANNED
    from training.assistant.similar import nearest

    project, states = large_project(hours)
    fitted, fit_seconds = timed(lambda: fit(project, list(project.movies.all())))
    rows, free = fitted.rows, fitted.free
    keyframes = PLANNED * stretch_keyframes(project.interval_ms, project.segment_ms)
    return {
        "keyframes": len(rows),
        "fit_cpu_seconds": fit_seconds,
        "choose_cpu_seconds": timed(
            lambda: choose(rows, fitted.answers, fitted.opinion, free, keyframes, project.segment_ms, 0)
        )[1],
        "similar_cpu_seconds": timed(lambda: nearest(rows, range(10), free, 24))[1],
        "peak_gigabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9,
        "agreement": float((fitted.opinion.labels.argmax(1) == states)[free].mean()),
    }


def describing(video: Path, interval_ms: int) -> dict[str, float]:
    """From the proxy to the stored description, with the backbone already loaded."""
    import torch

    from projects.new_project import create_project
    from tests.support.scenes import cut_movie, drain

    torch.set_num_threads(1)
    with patch("detection.hardware.fast_dtype", lambda device: torch.float32):
        for slug in ("warm-up", "timed"):
            project = create_project(slug, whole_scene=True, assisted=True, interval_ms=interval_ms)
            keyframes = cut_movie(project, video).keyframes.count()
            _, seconds = timed(lambda: drain("training"))
    return {"describe_cpu_seconds_per_keyframe": seconds / keyframes}


@click.command(help=__doc__)
@click.argument("video", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--hours", default=50.0, show_default=True, help="Of footage, at a keyframe a second.")
@click.option("--interval", default=1.0, show_default=True, help="Seconds between the described keyframes.")
@click.option("--json", "as_json", is_flag=True)
def main(video: Path | None, hours: float, interval: float, as_json: bool) -> None:
    os.environ["ONEDNN_MAX_CPU_ISA"] = "AVX2"  # as on a laptop
    with scratch_site() as folder:
        from tests.support.videos import make_video

        results = fitting(hours)  # first, since torch would add to the peak
        video = video or make_video(folder / "generated.mp4", 30, 25, (640, 480))
        results |= describing(video, round(1000 * interval))
    print(json.dumps(results, indent=None if as_json else 2))


if __name__ == "__main__":
    main()
