"""A whole-scene project that is cut and described once, and then labelled again and again with the assistant.

Its truth is in whole keyframes, as an import of the same spans would give.
"""

import logging
import sqlite3
from collections import Counter
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from django.conf import settings
from django.db import connection

from annotation.movie_lock import changing
from assistant import decisions
from assistant.model_labels import model_labels
from assistant.models import Assistant
from assistant.report import report
from benchmarks.assist import Spans
from consensus.models import Truth
from core.errors import BadInput
from jobs.models import Job
from jobs.runner import run_all_here
from movies.models import Keyframe
from pipeline.ingest.intake import add_movie
from pipeline.reopen import set_status
from projects.new_project import create_project
from projects.vocabulary import NewLabel
from releases.corrected_budgets import corrected_totals
from releases.dataset import open_dataset
from tests.support.scenes import Person
from training.assistant import planning
from training.assistant.chooser import Stretch, stretch_keyframes
from training.assistant.fitting import Fitted, fit
from training.assistant.rows import Rows

GOAL = 0.9

# Label numbers, by movie id and time.
Labels = dict[tuple[int, int], frozenset[int]]


@dataclass
class Run:
    """As things stood when the goal was first met."""

    share: float = 1
    watched: float = 0
    macro_f1: float = 1
    # For each 95% interval that was stated, whether it held the truth.
    held: dict[str, list[bool]] = field(default_factory=lambda: {"page": [], "accepted": [], "budget": []})


class AssistedProject:
    def __init__(self, spans: Mapping[Path, Spans]) -> None:
        logging.disable(logging.INFO)
        settings.ALLOWED_HOSTS = [*settings.ALLOWED_HOSTS, "testserver"]
        names = sorted({name for own in spans.values() for _, _, name in own})
        self.project = create_project(
            "assisted", [NewLabel(n) for n in names], whole_scene=True, preset="solo"
        )
        self.annotator = Person(self.project, "annotator", "annotator")
        movies = {add_movie(self.project, path).pk: own for path, own in spans.items()}
        _run_jobs()
        self.truth: Labels = {}
        for movie_id, own in movies.items():
            self._read_truth(movie_id, own)
        counts = [len(labels) for labels in self.truth.values()]
        if not any(counts):
            raise BadInput("No span in segments.csv holds a keyframe.")
        self.project.groups.update(required=min(counts) > 0, limit=max(counts))
        decisions.turn(self.project, True)
        _run_jobs()
        self._start = sqlite3.connect(":memory:")
        connection.connection.backup(self._start)

    def _read_truth(self, movie_id: int, spans: Spans) -> None:
        """Time before the first span and after the last is not labelled, so it is excluded."""
        numbers = dict(self.project.labels.values_list("name", "number"))
        first, last, outside = min(span[0] for span in spans), max(span[1] for span in spans), []
        with changing(movie_id) as movie:
            for time in movie.keyframes.values_list("time_ms", flat=True):
                if first <= time < last:
                    names = (name for start, end, name in spans if start <= time < end)
                    self.truth[movie_id, time] = frozenset(numbers[name] for name in names)
                else:
                    outside.append(time)
            set_status(movie, outside, Keyframe.Status.EXCLUDED)

    def run(self, seed: int, at_random: bool = False) -> Run:
        self._start.backup(connection.connection)
        self.project.fits.all().delete()
        self.project.questions.all().delete()
        Assistant.objects.update(seed=seed, refit_at=0)
        fits: list[Fitted] = []

        def fit_and_keep(*arguments: Any) -> Fitted:
            fits.append(fit(*arguments))
            return fits[-1]

        with ExitStack() as stack:
            stack.enter_context(patch.object(planning, "fit", fit_and_keep))
            if at_random:
                stack.enter_context(patch.object(planning, "choose", _choose_at_random))
            planning.run_assistant.enqueue(self.project)
            _run_jobs()
            return self._label(fits)

    def _label(self, fits: list[Fitted]) -> Run:
        run, answered = Run(), set()
        while task := self.annotator.next():
            movie = task["movie"]["id"]
            reply = self.annotator.send(
                task, lambda item, movie=movie: {"yes": sorted(self.truth[movie, item["time"]])}
            )
            assert reply.status_code == 200, reply.content
            answered |= {(movie, item["time"]) for item in task["items"]}
            run.watched += (task["clip"]["end"] - task["clip"]["start"]) / task["interval"] / len(self.truth)
            fits.clear()
            _run_jobs()
            if not fits or len(answered) == len(self.truth):
                continue
            given = _labels_of(fits[-1])
            # Its figures are held to the newest model on what is now left, as a reader would take them.
            run.held["page"] += self._held({place: given[place] for place in given.keys() - answered})
            if _agreement(given, self.truth, self.truth) >= GOAL:
                run.share = len(answered) / len(self.truth)
                self._accept(run)
                break
        return run

    def _accept(self, run: Run) -> None:
        decisions.accept(self.project, None, "simulated")
        _run_jobs()
        rows = model_labels(self.project.movies.all()).select("movie", "time_ms", "labels").iter_rows()
        by_model = {(movie, time): frozenset(labels) for movie, time, labels in rows}
        given = dict(by_model)
        for movie, time, label in Truth.objects.values_list("box__movie", "box__time_ms", "label__number"):
            given[movie, time] = given.get((movie, time), frozenset()) | {label}
        present = Counter(label for labels in self.truth.values() for label in labels)
        run.macro_f1 = float(np.mean([_f1(given, self.truth, self.truth, label) for label in present]))
        run.held["accepted"] = self._held(by_model)
        with open_dataset(self.project) as dataset:
            budgets, step = corrected_totals(dataset), self.project.interval_ms / 1000
        run.held["budget"] = [one.holds(present[label] * step) for label, one in budgets.items() if one]

    def _held(self, given: Labels) -> list[bool]:
        made = report(self.project)
        true = [(made.agreement, _agreement(given, self.truth, given))]
        true += [(label.agreement, _f1(given, self.truth, given, label.number)) for label in made.labels]
        return [figure.holds(value) for figure, value in true if figure]


def _run_jobs() -> None:
    run_all_here()
    if failed := Job.objects.filter(state=Job.State.FAILED).first():
        raise BadInput(f"{failed}. {failed.error}")


def _labels_of(fitted: Fitted) -> Labels:
    places = zip(fitted.rows.movie.tolist(), fitted.rows.time_ms.tolist(), strict=True)
    labels = (frozenset(fitted.numbers[row].tolist()) for row in fitted.opinion.labels)
    return dict(zip(places, labels, strict=True))


def _agreement(given: Labels, truth: Labels, places: Labels) -> float:
    return sum(given.get(place) == truth[place] for place in places) / max(len(places), 1)


def _f1(given: Labels, truth: Labels, places: Labels, label: int) -> float:
    ours, theirs = ({place for place in places if label in side.get(place, ())} for side in (given, truth))
    return 2 * len(ours & theirs) / (len(ours) + len(theirs)) if ours or theirs else 1


def _choose_at_random(
    rows: Rows, answers: Any, opinion: Any, free: np.ndarray, keyframes: int, segment_ms: int, seed: int
) -> list[Stretch]:
    """In place of `choose`: stretches of the same length, with the same checks among them."""
    interval = int(rows.interval_ms[0])
    length = stretch_keyframes(interval, segment_ms) * interval
    cells = np.unique(np.column_stack([rows.movie[free], rows.time_ms[free] // length]), axis=0)
    drawn = np.random.default_rng(seed).permutation(cells)[: keyframes * interval // length].tolist()
    return [Stretch(movie, cell * length, (cell + 1) * length) for movie, cell in drawn]
