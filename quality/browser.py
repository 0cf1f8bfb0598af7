"""Pages through ground truth, movie by movie, so that a page costs the same however far in it is."""

from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import Count, Exists, OuterRef, Q

from annotation.keyframe_stages import DECIDED_ROUND
from annotation.models import Round, Submission
from annotation.rounds import standing_answers
from consensus.models import Truth
from detection.models import Box
from movies.models import Keyframe, Movie
from projects.models import Label, Project
from quality.movie_counts import truth_cell
from quality.summaries import behind

RARE = 10_000


@dataclass(frozen=True)
class Selection:
    movie: Movie | None = None
    label: Label | None = None
    annotator: int | None = None
    # In place of the ground truth, the boxes that were removed as not a person.
    removed: bool = False


class Found(NamedTuple):
    boxes: list[Box]
    # There are others beyond these, in the direction taken.
    more: bool
    # None while summaries are behind.
    total: int | None


def browse(project: Project, selection: Selection, size: int, start: Box | None, backwards: bool) -> Found:
    """The boxes with ground truth just after `start`, or just before it, by movie name and time."""
    row, column = truth_cell(selection.label.number if selection.label else None, selection.annotator)
    movies = project.movies.filter(pk=selection.movie.pk) if selection.movie else project.movies.all()
    counts = dict(movies.order_by("name").values_list("pk", f"summary__truth__{row}__{column}"))
    # A summary that is up to date spares searching a movie that has nothing to find.
    outdated = counts.keys() & behind(project)
    if selection.removed:
        removed = Box.objects.filter(_matching(selection), movie__in=movies)
        counts, outdated = (
            dict.fromkeys(counts, 0) | dict(removed.values_list("movie").annotate(Count("pk"))),
            set(),
        )
    unknown = _worth_searching(outdated, selection)
    ahead = list(reversed(counts) if backwards else counts)
    if start:
        ahead = ahead[ahead.index(start.movie_id) :] if start.movie_id in counts else []

    sign, past = ("-", "lt") if backwards else ("", "gt")
    found: list[int] = []
    for movie in (movie for movie in ahead if counts[movie] or movie in unknown):
        boxes = Box.objects.filter(_matching(selection), movie=movie)
        if start and movie == start.movie_id:
            later = Q((f"time_ms__{past}", start.time_ms)) | Q(
                (f"pk__{past}", start.pk), time_ms=start.time_ms
            )
            boxes = boxes.filter(later)
        found += boxes.order_by(f"{sign}time_ms", f"{sign}pk").values_list("pk", flat=True)[: size + 1]
        if len(found) > size:
            break
    shown = Box.objects.select_related("movie", "keyframe").in_bulk(found[:size])
    in_order = [shown[pk] for pk in found[:size] if pk in shown]
    total = None if outdated else sum(count or 0 for count in counts.values())
    return Found(in_order[::-1] if backwards else in_order, len(found) > size, total)


def labelled_counts(project: Project) -> dict[int, int]:
    """By movie, how many boxes have ground truth."""
    outdated = behind(project)
    row, column = truth_cell(None, None)
    counts = dict(
        project.movies.exclude(pk__in=outdated).values_list("pk", f"summary__truth__{row}__{column}")
    )
    boxes = Box.objects.filter(_matching(Selection()), movie__in=outdated)
    return counts | dict(boxes.values_list("movie").annotate(Count("pk")))


def _worth_searching(movies: set[int], selection: Selection) -> set[int]:
    """A common label fills a page within a few movies, but a rare one would have every movie searched."""
    if movies and selection.label:
        having = list(selection.label.truth.values_list("box__movie", flat=True)[:RARE])
        movies = movies.intersection(having) if len(having) < RARE else movies
    if movies and selection.annotator:
        submitted = Submission.objects.filter(user=selection.annotator)
        movies = movies.intersection(submitted.values_list("movie", flat=True).distinct())
    return movies


def _matching(selection: Selection) -> Q:
    truth = Truth.objects.filter(box=OuterRef("pk"))
    settled = Round.objects.filter(DECIDED_ROUND, box=OuterRef("pk"))
    labelled = (
        Exists(truth.filter(label=selection.label)) if selection.label else Exists(truth) | Exists(settled)
    )
    matches = Q(removed=Box.Removal.CONSENSUS) if selection.removed else Q(labelled, removed="")
    if selection.annotator:
        answers = standing_answers().filter(round=OuterRef("pk"), user=selection.annotator)
        rounds = Round.objects.filter(Exists(answers), box=OuterRef("pk"), kind=Round.Kind.ACTIONS)
        matches &= Q(Exists(rounds))
    return matches & Q(keyframe__status=Keyframe.Status.OPEN)
