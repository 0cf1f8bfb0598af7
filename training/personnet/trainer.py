"""Trains a project's PersonNet on the links that its annotators have verified."""

import random
from itertools import groupby
from typing import TYPE_CHECKING

from django.db.models import Exists, F, OuterRef, QuerySet

from linking.stored_links import stored_linker, with_footage
from linking.tracklets import pairs_at
from movies.models import Keyframe, Movie
from training.models import Run
from training.proposer.trainer import checked_keyframes
from training.runs.holdout import hold_out
from training.runs.journal import Journal
from training.runs.settings import Setting
from training.runs.trainers import Report, Trained, Trainer

if TYPE_CHECKING:
    from training.personnet.loop import KnownPair

MOST_LEARNED, MOST_SCORED = 6000, 3000  # boxes, whose features take 66 kB each
STRETCH = 10  # keyframes that are sampled together, to share their decoding


def verified_keyframes() -> QuerySet[Keyframe]:
    """Those with people whose links to the keyframe before have been verified."""
    before = checked_keyframes().filter(
        movie=OuterRef("movie"), time_ms=OuterRef("time_ms") - F("movie__interval_ms"), boxes__removed=""
    )
    peopled = Keyframe.objects.filter(pk=OuterRef("pk"), boxes__removed="")
    return checked_keyframes().filter(Exists(before), Exists(peopled), links_verified=True, shot_cut=False)


def divide_movies(run: Run) -> tuple[list[Movie], list[Movie]]:
    current = run.project.runs.filter(weights=run.project.linker_weights).exclude(weights="").first()
    movies = run.project.movies.filter(Exists(verified_keyframes().filter(movie=OuterRef("pk"))))
    return hold_out(
        movies.order_by("pk"), current.scores["learned_from"] if current else (), "verified links"
    )


def stretches_of(movie: Movie) -> list[list[int]]:
    times = verified_keyframes().filter(movie=movie).order_by("time_ms").values_list("time_ms", flat=True)
    return [list(run) for _, run in groupby(times, lambda time_ms: time_ms // (STRETCH * movie.interval_ms))]


def known_pairs(movies: list[Movie], most_boxes: int, seed: int, report: Report) -> list["KnownPair"]:
    import numpy as np

    from training.personnet.loop import KnownPair

    stretches = [(movie, times) for movie in movies for times in stretches_of(movie)]
    random.Random(seed).shuffle(stretches)
    known, boxes = [], 0
    for done, (movie, times) in enumerate(stretches):
        if boxes >= most_boxes:
            break
        report(max(done / len(stretches), boxes / most_boxes))
        for pair, before, after, between in with_footage(movie, pairs_at(movie, times)):
            links = {(earlier, later) for later, (earlier, _) in pair.links().items()}
            same = np.array(
                [[(first.pk, second.pk) in links for second in pair.later] for first in pair.earlier]
            )
            known.append(KnownPair.of(before, after, between, same))
            boxes += len(pair.later)
    return known


def train(run: Run, journal: Journal) -> Trained:
    import safetensors.torch

    from linking.linker import Linker
    from training.personnet.loop import learn, link_f1, pair_accuracy

    def stage(start: float, end: float) -> Report:
        return lambda share: journal.attempt.report(start + share * (end - start))

    learning, held_out = divide_movies(run)
    lessons = known_pairs(learning, MOST_LEARNED, run.seed, stage(0, 0.4))
    network = learn(lessons, run.settings["steps"], run.seed, stage(0.4, 0.8))
    tests = known_pairs(held_out, MOST_SCORED, run.seed, stage(0.8, 1))
    current = stored_linker(run.project.linker_weights)
    details = {
        "pair_accuracy": pair_accuracy(network, tests),
        "pair_accuracy_of_the_model_then_in_use": pair_accuracy(current.network, tests),
        "learned_from": [movie.name for movie in learning],
        "links_learned_from": sum(int(pair.same.sum()) for pair in lessons),
        "held_out": [movie.name for movie in held_out],
        "links_held_out": sum(int(pair.same.sum()) for pair in tests),
    }
    weights = safetensors.torch.save(network.state_dict())
    return Trained(weights, "link F1", link_f1(Linker(network), tests), link_f1(current, tests), details)


TRAINER = Trainer(
    train,
    "linker_weights",
    {"steps": Setting(500, "Batches to learn from.", (1, 100_000))},
    check=divide_movies,
    switches_if_better=True,
)
