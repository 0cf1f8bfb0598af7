"""The proposer's precision, recall and speed, beside the same weights run their library's stock way."""

import json
import os
import time
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import av
import click
import numpy as np
import torch
from torchvision.models.detection import fasterrcnn_resnet50_fpn
from transformers import AutoImageProcessor, AutoModelForObjectDetection

from benchmarks.track_boxes import STRETCH, measure_following, measure_mending, propose_samples
from detection.faster_rcnn import COCO_CLASSES, Checkpoint, FasterRcnnDetector
from detection.hardware import best_device, fast_dtype
from detection.proposer import DETR, DETR_SOURCE, Proposer, load_proposer
from tests.support.tracks import judge, read_sequences

Propose = Callable[[Sequence[np.ndarray]], list[np.ndarray]]


def figures(
    right: float,
    wrong: float,
    flagged: float,
    distractors: float,
    people: float,
    keyframes: float,
    seconds: float,
) -> dict[str, float]:
    return {
        "precision": right / max(1, right + wrong + flagged),
        "precision_if_flagged_are_neutral": right / max(1, right + wrong),
        "precision_if_distractors_are_wrong": right / max(1, right + wrong + flagged + distractors),
        "recall": right / people,
        "seconds_per_keyframe": seconds / keyframes,
    }


def stock_detr(threshold: float) -> Propose:
    processor = AutoImageProcessor.from_pretrained(DETR_SOURCE)
    model = AutoModelForObjectDetection.from_pretrained(DETR_SOURCE).to(best_device())

    @torch.inference_mode()
    def propose_one(still: np.ndarray) -> np.ndarray:
        outputs = model(**processor(still, return_tensors="pt").to(model.device))
        [found] = processor.post_process_object_detection(outputs, threshold)
        return found["boxes"][found["labels"] == model.config.label2id["person"]].clamp(0, 1).cpu().numpy()

    return lambda stills: [propose_one(still) for still in stills]


def timed(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    start = time.process_time()
    return work(*arguments), time.process_time() - start


def measure_detr(proposer: Proposer) -> dict[str, dict[str, dict[str, float]]]:
    ways: dict[str, Propose] = {"tercet": proposer.propose, "stock": stock_detr(proposer.threshold)}
    totals: dict[str, dict[str, np.ndarray]] = {way: {} for way in ways}
    for sequence in read_sequences():
        stills, frames = sequence.stills(), sequence.keyframes()
        for way, propose in ways.items():
            stretches = [
                timed(propose, stills[start : start + STRETCH]) for start in range(0, len(stills), STRETCH)
            ]
            found = [boxes for stretch, _ in stretches for boxes in stretch]
            counts = np.sum(
                [judge(boxes, sequence.truth(frame)) for boxes, frame in zip(found, frames, strict=True)],
                axis=0,
            )
            totals[way][sequence.name] = np.append(
                counts, [len(stills), sum(seconds for _, seconds in stretches)]
            )
    return {
        way: {
            name: figures(*row)
            for name, row in (rows | {"pooled": np.sum(list(rows.values()), axis=0)}).items()
        }
        for way, rows in totals.items()
    }


@torch.inference_mode()
def measure_faster_rcnn(looks: list[tuple[np.ndarray, tuple[int, int]]]) -> dict[str, float]:
    """Speed alone. Random weights see nobody, so it repeats a sample of DETR's looks, at their sizes."""
    torch.manual_seed(0)
    stock = fasterrcnn_resnet50_fpn(weights=None, weights_backbone=None).eval().to(best_device())
    weights = {name: values.clone() for name, values in stock.state_dict().items()}
    detector = FasterRcnnDetector(Checkpoint(weights, COCO_CLASSES))
    keyframes = sum(len(sequence.keyframes()) for sequence in read_sequences())
    sample = looks[7::15]
    ours = [timed(detector.detect, [still], size, detector.threshold)[1] for still, size in sample]
    theirs = [
        timed(stock, [torch.from_numpy(still).to(best_device()).permute(2, 0, 1) / 255])[1]
        for still, _ in sample
    ]
    return {"tercet": float(np.mean(ours)) * len(looks) / keyframes, "stock": float(np.mean(theirs))}


def measure_empty_room(proposer: Proposer) -> float:
    """CPU seconds a keyframe, on ten minutes drawn from the real frames before anyone enters."""
    with av.open(Path(os.environ["TERCET_TEST_DATA"], "videos", "one-by-one-person-detection.mp4")) as video:
        frames = [frame.to_ndarray(format="rgb24") for frame in islice(video.decode(video=0), 40)]
    stills = [frames[index] for index in np.random.default_rng(0).integers(len(frames), size=600)]
    stretches = (stills[start : start + STRETCH] for start in range(0, len(stills), STRETCH))
    return sum(timed(proposer.propose, stretch)[1] for stretch in stretches) / len(stills)


def record_looks(proposer: Proposer) -> list[tuple[np.ndarray, tuple[int, int]]]:
    looks: list[tuple[np.ndarray, tuple[int, int]]] = []
    detect = proposer.detector.detect

    def recording(stills: Sequence[np.ndarray], size: tuple[int, int], floor: float) -> Any:
        looks.extend((still, size) for still in stills)
        return detect(stills, size, floor)

    proposer.detector.detect = recording  # type: ignore[method-assign]
    return looks


@click.command(help=__doc__)
@click.option("--json", "as_json", is_flag=True)
@click.option("--float32", is_flag=True, help="As on a processor without bfloat16.")
def main(as_json: bool, float32: bool) -> None:
    if float32:
        capabilities = {**torch.cpu.get_capabilities(), "avx512_bf16": False}
        torch.cpu.get_capabilities = lambda: capabilities
    torch.set_num_threads(1)  # so that CPU seconds count work, and no waiting threads
    proposer = load_proposer(DETR)
    looks = record_looks(proposer)
    detr = measure_detr(proposer)
    pooled = {way: rows["pooled"]["seconds_per_keyframe"] for way, rows in detr.items()}
    faster_rcnn = measure_faster_rcnn(looks)
    speedups = {
        "detr": pooled["stock"] / pooled["tercet"],
        "faster_rcnn": faster_rcnn["stock"] / faster_rcnn["tercet"],
    }
    empty_share = measure_empty_room(proposer) / pooled["tercet"]
    samples = propose_samples(proposer)
    mending, following = measure_mending(samples), measure_following(samples)
    hardware = f"{best_device()}, {fast_dtype(best_device())}"
    if as_json:
        click.echo(
            json.dumps(
                {"hardware": hardware, "detr": detr, "faster_rcnn_seconds": faster_rcnn, "speedup": speedups}
                | {"empty_share_of_busy": empty_share, "mending": mending, "following": following}
            )
        )
        return
    click.echo(f"{'DETR':22}precision  flag 0 neutral  distractors wrong  recall  CPU s/keyframe")
    for way, rows in detr.items():
        for name, row in rows.items():
            click.echo("{:8}{:14}{:9.3f}{:16.3f}{:19.3f}{:8.3f}{:16.2f}".format(way, name, *row.values()))
    click.echo("Faster R-CNN: {tercet:.2f} CPU s/keyframe, stock {stock:.2f}".format(**faster_rcnn))
    click.echo(f"{'Mending':14}precision  recall  mended: precision  recall")
    for name, row in mending.items():
        click.echo("{:14}{:9.3f}{:8.3f}{:19.3f}{:8.3f}".format(name, *row.values()))
    click.echo(
        "Followed boxes: {right} right and {slipped} slipped, of {in_view} in view".format(**following)
    )
    click.echo(f"A keyframe of an empty room costs {empty_share:.2f} of these")
    click.echo(
        "Speed-up on {}: DETR {detr:.1f}x, Faster R-CNN {faster_rcnn:.1f}x".format(hardware, **speedups)
    )


if __name__ == "__main__":
    main()
