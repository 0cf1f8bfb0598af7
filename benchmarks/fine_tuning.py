"""Fine-tunes Faster R-CNN from a timm trunk on J-HMDB's training clips, and scores it on the others."""

import csv
import json
import os
import time
from pathlib import Path

import av
import click
import numpy as np

from detection.faster_rcnn import Checkpoint, FasterRcnnDetector
from detection.proposer import DETR, Proposer, load_proposer
from training.proposer.loop import Example, fine_tune, from_trunk, score_proposer


def read_examples(test_data: Path, split: str, every: int) -> list[Example]:
    """Every so many frames of each clip. Only the actor has a box, so finding a bystander counts as wrong."""
    folder = test_data / "jhmdb"
    boxes = {
        (row["video_id"], int(row["frame"]) - 1): [float(row[corner]) for corner in ("x1", "y1", "x2", "y2")]
        for row in csv.DictReader((folder / "boxes.csv").read_text().splitlines())
    }
    clips = csv.DictReader((folder / "clips.csv").read_text().splitlines())
    examples = []
    for movie, name in enumerate(clip["video_id"] for clip in clips if clip["split"] == split):
        with av.open(folder / "clips" / f"{name}.mp4") as container:
            for index, frame in enumerate(container.decode(video=0)):
                if index % every == 0 and (name, index) in boxes:
                    corners = np.clip(
                        np.array([boxes[name, index]]) / ((frame.width, frame.height) * 2), 0, 1
                    )
                    examples.append(Example(movie, frame.to_ndarray(format="rgb24").copy, corners))
    return examples


@click.command(help=__doc__)
@click.option("--json", "as_json", is_flag=True)
@click.option("--steps", type=click.IntRange(1), default=250, show_default=True)
def main(as_json: bool, steps: int) -> None:
    test_data = Path(os.environ["TERCET_TEST_DATA"])
    lessons, tests = read_examples(test_data, "train", every=10), read_examples(test_data, "val", every=100)

    def ap_of(checkpoint: Checkpoint) -> float:
        return score_proposer(Proposer("", FasterRcnnDetector(checkpoint), label=1), tests).ap

    began = time.process_time()
    tuned = fine_tune(from_trunk("person", seed=0), lessons, steps, seed=0, report=lambda done: None)
    results = {
        "training_cpu_seconds": time.process_time() - began,
        "keyframes_learned_from": len(lessons),
        "keyframes_held_out": len(tests),
        "ap_untrained": ap_of(from_trunk("person", seed=0).checkpoint),
        "ap_fine_tuned": ap_of(tuned),
        "ap_detr": score_proposer(load_proposer(DETR), tests).ap,
    }
    click.echo(
        json.dumps(results)
        if as_json
        else "\n".join(f"{name:24}{value:.3g}" for name, value in results.items())
    )


if __name__ == "__main__":
    main()
