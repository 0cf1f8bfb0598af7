"""Fine-tunes a project's proposer on the keyframes that its annotators have checked."""

import logging
import random
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np
import torch
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db.models import QuerySet

from core.errors import BadInput
from detection.calibration import EVIDENCE
from detection.faster_rcnn import Checkpoint, FasterRcnnDetector, checkpoint_bytes
from detection.hardware import choice_for_fine_tuning
from detection.models import Box
from detection.proposer import Proposer
from detection.unproposed import proposer_if_any
from movies.files import read_still
from movies.models import Keyframe, Movie
from movies.storage.removals import remove
from training.models import Run
from training.proposer.loop import (
    Example,
    Paused,
    Start,
    fine_tune,
    from_trunk,
    score_proposer,
    starting_point,
)
from training.proposer.teaching import is_unasked, lessons_and_tests, others_wait
from training.runs.holdout import proposer_movies, wholly_boxed_keyframes
from training.runs.journal import Journal
from training.runs.trainers import GaveWay, Trained

logger = logging.getLogger(__name__)

MOST_LEARNED, MOST_SCORED = 20_000, 200  # keyframes
LEARNING_SHARE = 0.9  # of the progress bar
# The least that a run which nobody asked for trains before it gives way, since that means storing its state.
TURN_SECONDS = 20


def examples_in(keyframes: QuerySet[Keyframe], most: int, seed: int) -> list[Example]:
    places = list(keyframes.order_by("pk").values_list("movie", "time_ms"))
    chosen = sorted(random.Random(seed).sample(places, min(most, len(places))))
    corners: dict[tuple[int, int], list[list[float]]] = {place: [] for place in chosen}
    boxes = Box.objects.present().filter(keyframe__in=keyframes).order_by("pk")
    for movie_id, time_ms, *box in boxes.values_list("movie", "time_ms", "x1", "y1", "x2", "y2").iterator():
        corners.get((movie_id, time_ms), []).append(box)
    return [
        Example(place[0], partial(read_still, *place), np.reshape(found, (-1, 4)))
        for place, found in corners.items()
    ]


def train(run: Run, journal: Journal) -> Trained:
    if is_unasked(run):
        with _leaving_a_core():
            return _train_unasked(run, journal)
    learning, held_out = proposer_movies(run)
    lessons = examples_in(wholly_boxed_keyframes().filter(movie__in=learning), MOST_LEARNED, run.seed)
    tests = examples_in(wholly_boxed_keyframes().filter(movie__in=held_out), MOST_SCORED, run.seed)
    start = starting_point(run.project.subject, run.seed)
    checkpoint = fine_tune(start, lessons, run.settings["steps"], run.seed, partial(_report, journal))
    return _scored(run, start, checkpoint, lessons, tests, EVIDENCE)


def _train_unasked(run: Run, journal: Journal) -> Trained:
    learning, held_out = lessons_and_tests(run.project)
    lessons, tests = (
        examples_in(learning, MOST_LEARNED, run.seed),
        examples_in(held_out, MOST_SCORED, run.seed),
    )
    if not all(any(len(example.boxes) for example in part) for part in (lessons, tests)):
        raise BadInput("The training split no longer has enough checked keyframes.")
    # Always the small model, which learns in minutes on a CPU and then proposes quickly.
    start = from_trunk(run.settings["subject"], run.seed)
    state, began = b"", time.monotonic()
    if run.checkpoint and default_storage.exists(run.checkpoint):
        with default_storage.open(run.checkpoint) as file:
            state = file.read()
    try:
        checkpoint = fine_tune(
            start,
            lessons,
            run.settings["steps"],
            run.seed,
            partial(_report, journal),
            lambda: time.monotonic() - began >= TURN_SECONDS and others_wait(),
            state,
        )
    except Paused as paused:
        earlier, name = run.checkpoint, f"{run.checkpoint_folder}/{journal.attempt.number}.pt"
        run.checkpoint = default_storage.save(name, ContentFile(paused.state))
        journal.write("checkpoint")
        remove(earlier)
        raise GaveWay from None
    run.project.refresh_from_db()
    # A model this young has no usual threshold to fall back on.
    return _scored(run, start, checkpoint, lessons, tests, evidence=0)


@contextmanager
def _leaving_a_core() -> Iterator[None]:
    threads = torch.get_num_threads()
    torch.set_num_threads(max(1, threads - 1))
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def _report(journal: Journal, done: float) -> None:
    journal.attempt.report(LEARNING_SHARE * done)


def _scored(
    run: Run,
    start: Start,
    checkpoint: Checkpoint,
    lessons: list[Example],
    tests: list[Example],
    evidence: float,
) -> Trained:
    score = score_proposer(Proposer(str(run), FasterRcnnDetector(checkpoint), label=1), tests, evidence)
    checkpoint.threshold = score.best_threshold
    try:
        current = proposer_if_any(run.project)
    except BadInput as error:
        logger.warning("The %s has nothing to be compared with. %s", run, error)
        current = None
    details = {
        "started_from": start.origin,
        "device": choice_for_fine_tuning().name,
        "threshold": checkpoint.threshold,
        "learned_from": _movie_names(lessons),
        "keyframes_learned_from": len(lessons),
        "held_out": _movie_names(tests),
        "keyframes_held_out": len(tests),
        "true_boxes": sum(len(example.boxes) for example in tests),
        "right_boxes": score.right,
        "wrong_boxes": score.wrong,
    }
    current_ap = score_proposer(current, tests).ap if current else None
    return Trained(checkpoint_bytes(checkpoint), "AP", score.ap, current_ap, details)


def _movie_names(examples: list[Example]) -> list[str]:
    movies = Movie.objects.filter(pk__in={example.movie for example in examples})
    return list(movies.order_by("pk").values_list("name", flat=True))
