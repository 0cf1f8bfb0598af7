"""What a preset costs and gives: with simulated people on known tracklets, and with three real raters."""

from collections import Counter
from collections.abc import Mapping, Sequence
from random import Random

import numpy as np
from django.db import transaction

from annotation.labels import vocabulary_of
from annotation.protocols import PROTOCOLS
from benchmarks.annotators import Habits, Labels, Rater, Simulated, Simulation, Tracklet
from benchmarks.raters import Raters, majority
from benchmarks.replay import Replay, place_in_scenes, place_side_by_side
from core.errors import BadInput
from projects.new_project import create_project
from projects.vocabulary import NewLabel

PEOPLE = range(4)
STRETCH_KEYFRAMES = 60


@transaction.atomic  # only so that the disk is not waited for
def simulate(
    preset: str,
    tracklets: Sequence[Tracklet],
    crowd: int,
    frequencies: Counter[int],
    habits: Sequence[Habits],
    sway: float,
    seed: int,
) -> dict:
    project = create_project(preset, preset=preset, gold_share=0)
    vocabulary = vocabulary_of(project.pk)
    if unknown := frequencies.keys() - vocabulary.ids.keys():
        raise BadInput(f"Label {min(unknown)} is not one of AVA's.")
    simulation = Simulation(
        seed, vocabulary.groups, frequencies, habits, sway, PROTOCOLS[preset].along_tracklets
    )
    people = [Simulated(simulation, number) for number in PEOPLE]
    replay = Replay(project, place_side_by_side(project, tracklets, crowd), people)
    costs = replay.run()
    return costs | _scores(replay.ground_truth())


@transaction.atomic
def replay_raters(preset: str, raters: Raters, boxes: int, seed: int) -> dict:
    """On minutes drawn at random. Nobody knows what was right, so the result is held to the majority."""
    labels = [NewLabel(name, number=number) for number, name in enumerate(raters.names, 1)]
    project = create_project(f"raters-{preset}", labels, whole_scene=True, preset=preset, gold_share=0)
    project.groups.update(limit=len(labels))
    minutes = {
        f"{number} {start}": [view[start : start + STRETCH_KEYFRAMES] for view in views]
        for number, views in enumerate(raters.keyframes().values())
        for start in range(0, len(views[0]), STRETCH_KEYFRAMES)
    }
    count = min(max(round(boxes / STRETCH_KEYFRAMES), 1), len(minutes))
    names = Random(seed).sample(sorted(minutes), count)
    tracklets = [Tracklet(name, majority(minutes[name]), number) for number, name in enumerate(names)]
    people = [Rater(vocabulary_of(project.pk).groups, number, minutes) for number in PEOPLE]
    replay = Replay(project, place_in_scenes(project, tracklets), people)
    costs = replay.run()
    return costs | {"f1_with_majority": _scores(replay.ground_truth())["f1"]}


def _scores(given: Mapping[Tracklet, Labels]) -> dict:
    """Over labels on keyframes. The 95% interval redraws whole tracklets, whose keyframes are alike."""
    counts = np.array(
        [
            np.sum(
                [(len(a & b), len(a), len(b)) for a, b in zip(labels, tracklet.truth, strict=True)], axis=0
            )
            for tracklet, labels in given.items()
        ]
    )
    right, promoted, true = counts.sum(axis=0).tolist()
    drawn = counts[np.random.default_rng(0).integers(len(counts), size=(1000, len(counts)))].sum(axis=1)
    f1s = 2 * drawn[:, 0] / np.maximum(drawn[:, 1] + drawn[:, 2], 1)
    return {
        "precision": right / max(promoted, 1),
        "recall": right / max(true, 1),
        "f1": 2 * right / max(promoted + true, 1),
        "f1_interval": np.percentile(f1s, (2.5, 97.5)).tolist(),
    }
