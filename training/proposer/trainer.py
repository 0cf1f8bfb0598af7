"""Fine-tunes a project's proposer on the keyframes that its annotators have checked."""

import logging
import random
from functools import partial

import numpy as np

from core.errors import BadInput
from detection.faster_rcnn import FasterRcnnDetector, checkpoint_bytes
from detection.hardware import choice_for_fine_tuning
from detection.models import Box
from detection.proposals import proposer_of
from detection.proposer import Proposer
from movies.files import read_still
from movies.models import Movie
from training.models import Run
from training.proposer.loop import Example, fine_tune, score_proposer, starting_point
from training.runs.holdout import checked_keyframes, proposer_movies
from training.runs.journal import Journal
from training.runs.trainers import Trained

logger = logging.getLogger(__name__)

MOST_LEARNED, MOST_SCORED = 20_000, 200  # keyframes
LEARNING_SHARE = 0.9  # of the progress bar


def examples_in(movies: list[Movie], most: int, seed: int) -> list[Example]:
    keyframes = checked_keyframes().filter(movie__in=movies)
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
    report = journal.attempt.report
    learning, held_out = proposer_movies(run)
    lessons, tests = (
        examples_in(learning, MOST_LEARNED, run.seed),
        examples_in(held_out, MOST_SCORED, run.seed),
    )
    start = starting_point(run.project.subject, run.seed)
    checkpoint = fine_tune(
        start, lessons, run.settings["steps"], run.seed, lambda done: report(LEARNING_SHARE * done)
    )
    score = score_proposer(Proposer(str(run), FasterRcnnDetector(checkpoint), label=1), tests)
    checkpoint.threshold = score.best_threshold
    report((1 + LEARNING_SHARE) / 2)
    try:
        current = score_proposer(proposer_of(run.project), tests).ap
    except BadInput as error:  # No stock proposer knows this subject, which is a reason to train one.
        logger.warning("The %s has nothing to be compared with. %s", run, error)
        current = None
    details = {
        "started_from": start.origin,
        "device": choice_for_fine_tuning().name,
        "threshold": checkpoint.threshold,
        "learned_from": [movie.name for movie in learning],
        "keyframes_learned_from": len(lessons),
        "held_out": [movie.name for movie in held_out],
        "keyframes_held_out": len(tests),
    }
    return Trained(checkpoint_bytes(checkpoint), "AP", score.ap, current, details)
