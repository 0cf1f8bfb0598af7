"""Trains a project's PersonNet on the links that its annotators have verified."""

import random
from itertools import groupby

import numpy as np
import safetensors.torch

from linking.linker import Linker
from linking.stored_links import stored_linker, with_footage
from linking.tracklets import pairs_at
from movies.models import Movie
from training.models import Run
from training.personnet.loop import KnownPair, learn, link_f1, pair_accuracy
from training.runs.holdout import linker_movies, verified_keyframes
from training.runs.journal import Journal
from training.runs.trainers import Report, Trained

MOST_LEARNED, MOST_SCORED = 6000, 3000  # boxes, whose features take 66 kB each
STRETCH = 10  # keyframes that are sampled together, to share their decoding


def stretches_of(movie: Movie) -> list[list[int]]:
    times = verified_keyframes().filter(movie=movie).order_by("time_ms").values_list("time_ms", flat=True)
    return [list(run) for _, run in groupby(times, lambda time_ms: time_ms // (STRETCH * movie.interval_ms))]


def known_pairs(movies: list[Movie], most_boxes: int, seed: int, report: Report) -> list[KnownPair]:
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
    def stage(start: float, end: float) -> Report:
        return lambda share: journal.attempt.report(start + share * (end - start))

    learning, held_out = linker_movies(run)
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
