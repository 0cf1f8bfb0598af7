"""Fits the model to a project as it now is, and puts its opinion in the terms of the assistant's tables."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from django.db.models import Sum

from annotation.keyframe_stages import DECIDED_ROUND, EXPORTED, OPEN
from annotation.labels import vocabulary_of
from annotation.late_labels import never_asked
from annotation.models import Round
from assistant.models import Fit, ModelLabels, Question
from assistant.questions import free_keyframes
from assistant.scoring import Seen
from consensus.models import Truth
from db.dataframes import long_table_of
from detection.models import Box
from movies.models import Keyframe, Movie
from projects.models import Project
from training.assistant import descriptions
from training.assistant.chooser import stretch_keyframes
from training.assistant.learner import UNKNOWN, Group, Opinion, learn
from training.assistant.rows import Rows


@dataclass(frozen=True)
class Fitted:
    project: Project
    rows: Rows
    # The label number of each column.
    numbers: np.ndarray
    answers: np.ndarray
    opinion: Opinion
    # The keyframes left to the model, and their rows. The columns are `movie`, `time_ms`, `interval_ms`,
    # `stretch_ms` and `has_rows`.
    keyframes: pl.DataFrame
    free: np.ndarray

    def keyframes_in(self, movies: Collection[int]) -> pl.DataFrame:
        return self.keyframes.filter(pl.col("movie").is_in(list(movies)))

    def without(self, movies: Sequence[int]) -> "Fitted":
        """With nothing to ask about in these."""
        keyframes = self.keyframes.filter(~pl.col("movie").is_in(list(movies)))
        return replace(self, keyframes=keyframes, free=self.free & ~np.isin(self.rows.movie, movies))

    def sure_of(self, labels: Collection[int]) -> "Fitted":
        """With doubt only about the other labels, so that the questions teach those."""
        chances = self.opinion.chances * ~np.isin(self.numbers, list(labels))
        doubt = 1 - np.maximum(chances, 1 - chances).prod(1) * (1 - 1 / (1 + self.answered_keyframes()))
        return replace(self, opinion=replace(self.opinion, chances=chances, doubt=doubt))

    def described(self, whole: Collection[int]) -> pl.DataFrame:
        """Those that the model has an opinion on. Only in a `whole` movie does no row mean nobody there."""
        return self.keyframes.filter(pl.col("has_rows") | pl.col("movie").is_in(list(whole)))

    def answered_keyframes(self) -> int:
        return len(np.unique(_keys(self.rows.movie, self.rows.time_ms)[(self.answers != UNKNOWN).any(1)]))

    def record(self, movies: Collection[int], whole: Collection[int]) -> Fit:
        """Unsaved, and about these movies only, of which those in `whole` are wholly described."""
        shown = Keyframe.objects.filter(movie__in=movies, status=OPEN, has_still=True, proposed=True)
        footage = shown.aggregate(ms=Sum("movie__interval_ms", default=0))["ms"]
        left = self.described(whole).filter(pl.col("movie").is_in(list(movies)))
        return Fit(
            project=self.project,
            movies=sorted(whole),
            answered=footage / 1000 - _length(self.keyframes_in(movies)),
            left=_length(left),
            seconds=self._seconds(np.isin(self.rows.movie, list(movies))),
        )

    def with_predictions(self, checks: Sequence[Question]) -> list[Question]:
        """A check leaves out any keyframe on which someone is already answered, or not yet described."""
        places = {(check.movie_id, time): check for check in checks for time in check.times}
        near = Box.objects.present().filter(
            keyframe__movie__in={movie for movie, _ in places}, keyframe__time_ms__in={t for _, t in places}
        )
        boxes = [box for box in near.order_by("pk") if (box.movie_id, box.time_ms) in places]
        predicted: dict[tuple[int, int], list[Seen]] = defaultdict(list)
        for box, row in zip(boxes, _rows_of(self.rows, [box.pk for box in boxes]), strict=True):
            if row >= 0 and (self.answers[row] == UNKNOWN).all():
                labels = self.numbers[self.opinion.labels[row]].tolist()
                predicted[box.movie_id, box.time_ms].append(
                    Seen(box.time_ms, box.pk, box.person, box.corners, labels)
                )
            else:
                places.pop((box.movie_id, box.time_ms), None)
        for check in checks:
            check.times = [time for time in check.times if (check.movie_id, time) in places]
            check.predicted = [seen for time in check.times for seen in predicted[check.movie_id, time]]
        return [check for check in checks if check.times]

    def model_labels(self, movie: int, accepted: Collection[int]) -> ModelLabels:
        """Unsaved, and in no batch."""
        own = slice(*np.searchsorted(self.rows.movie, [movie, movie + 1]))
        left = own.start + np.flatnonzero((self.answers[own] == UNKNOWN).all(1))
        given = self.opinion.labels[left] & np.isin(self.numbers, list(accepted))
        sets, which = np.unique(given, axis=0, return_inverse=True)
        lists = [self.numbers[labels].tolist() for labels in sets]
        doubts = self.opinion.doubt[left].astype(float).round(3)
        columns = (self.rows.box[left].tolist(), which.ravel().tolist(), doubts.tolist())
        return ModelLabels(
            movie_id=movie,
            boxes=[[box, lists[index], doubt] for box, index, doubt in zip(*columns, strict=True)],
            left=_length(self.keyframes_in([movie])),
            room=float(self.rows.interval_ms[left].sum() / 1000),
            seconds=self._seconds(own),
        )

    def _seconds(self, kept: Any) -> dict[str, float]:
        lengths = self.rows.interval_ms[kept] / 1000
        return {
            str(number): float(lengths[self.opinion.labels[kept, column]].sum())
            for column, number in enumerate(self.numbers)
        }


def fit(project: Project, movies: Sequence[Movie]) -> Fitted:
    """Give only training movies. It learns from ground truth, which never holds the model's own labels."""
    rows = descriptions.described_rows(project, movies)
    vocabulary = vocabulary_of(project.pk)
    numbers = sorted(vocabulary.ids.keys() - vocabulary.retired.keys())
    column = {number: index for index, number in enumerate(numbers)}
    groups = [
        Group([column[label] for label in sorted(offered)], group.required, group.limit)
        for group in vocabulary.groups
        if (offered := group.labels - group.retired)
    ]
    answers = _answers(project, [movie.pk for movie in movies], rows, column)
    # Read after the answers, so that no check falls on what the model has learned from.
    keyframes = _free_keyframes(project, movies)
    of_rows, of_keyframes = _keys(rows.movie, rows.time_ms), _keys(keyframes["movie"], keyframes["time_ms"])
    free = np.isin(of_rows, of_keyframes)
    keyframes = keyframes.with_columns(has_rows=pl.Series(np.isin(of_keyframes, of_rows)))
    return Fitted(
        project, rows, np.array(numbers, int), answers, learn(rows, answers, groups), keyframes, free
    )


def _answers(project: Project, movies: list[int], rows: Rows, column: dict[int, int]) -> np.ndarray:
    answers = np.full((len(rows), len(column)), UNKNOWN, np.int8)
    decided = Round.objects.filter(DECIDED_ROUND, movie__in=movies).values_list("box", flat=True)
    exported = Box.objects.filter(keyframe__in=Keyframe.objects.filter(EXPORTED, movie__in=movies))
    settled = np.isin(rows.box, [*decided, *exported.values_list("pk", flat=True)])
    answers[settled] = 0
    truth = Truth.objects.filter(box__movie__in=movies, label__number__in=column)
    labels = long_table_of(truth, box=("box", pl.Int64), number=("label__number", pl.Int64))
    found, columns = _rows_of(rows, labels["box"]), np.array([column[n] for n in labels["number"]], int)

    # "Not asked" is not "no".
    unasked = defaultdict(list)
    for one in never_asked(project, movies):
        unasked[one.label].append((one.movie, one.time_ms))
    for label in unasked.keys() & column.keys():
        there = np.isin(_keys(rows.movie, rows.time_ms), _keys(*np.transpose(unasked[label])))
        answers[there, column[label]] = UNKNOWN
    known = found >= 0
    known[known] = settled[found[known]]
    answers[found[known], columns[known]] = 1
    return answers


def _free_keyframes(project: Project, movies: Sequence[Movie]) -> pl.DataFrame:
    lengths = pl.DataFrame(
        [
            (m.pk, m.interval_ms, m.interval_ms * stretch_keyframes(m.interval_ms, m.segment_ms))
            for m in movies
        ],
        dict.fromkeys(["movie", "interval_ms", "stretch_ms"], pl.Int64),
        orient="row",
    )
    free = long_table_of(free_keyframes(project), movie=("movie", pl.Int64), time_ms=("time_ms", pl.Int64))
    return free.join(lengths, on="movie")


def _length(keyframes: pl.DataFrame) -> float:
    """In seconds."""
    return float(keyframes["interval_ms"].sum()) / 1000


def _rows_of(rows: Rows, boxes: Any) -> np.ndarray:
    """The row of each of these box ids, or -1."""
    index = pl.DataFrame({"box": rows.box.astype(np.int64)}).with_row_index("row")
    wanted = pl.DataFrame({"box": np.asarray(boxes, np.int64)})
    found = wanted.join(index, on="box", how="left", maintain_order="left")
    return found["row"].cast(pl.Int64).fill_null(-1).to_numpy()


def _keys(movie: Any, time_ms: Any) -> np.ndarray:
    return np.asarray(movie, np.int64) << 32 | np.asarray(time_ms, np.int64)
