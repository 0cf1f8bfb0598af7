"""Pages through bouts of ground truth, movie by movie, so that a page costs the same however far in it is."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from django.db.models import Count, Exists, OuterRef, Q

from annotation.keyframe_stages import DECIDED_ROUND
from annotation.models import Round, Submission
from annotation.rounds import standing_answers
from consensus.models import Truth
from detection.models import Box, Individual
from movies.models import Keyframe, Movie
from projects.models import Label, Project
from quality.movie_counts import truth_cell
from quality.summaries import behind

RARE = 10_000
BOXES_AT_ONCE, MOVIES_AT_ONCE = 5000, 25
NO_LABEL = -1
PERSON_ID = re.compile(r"#?([0-9]{1,18})")


@dataclass(frozen=True)
class Selection:
    movie: Movie | None = None
    label: Label | None = None
    annotator: int | None = None
    individual: str = ""
    # In place of the ground truth, the boxes that were removed as not a person.
    removed: bool = False


class Bout(NamedTuple):
    """Labels with the same start and end share one."""

    # Of its first keyframe. Pages are cut by these.
    first: tuple[int, int]  # time and box
    shown: int  # a box from its middle
    start_ms: float
    end_ms: float
    labels: list[int]


class Found(NamedTuple):
    bouts: list[Bout]
    # There are others beyond these, in the direction taken.
    more: bool
    # Of boxes. None while summaries are behind, or cannot tell.
    total: int | None


def browse(project: Project, selection: Selection, size: int, start: Box | None, backwards: bool) -> Found:
    """The bouts that begin just after the box `start`, or just before it, by movie name and time.

    Those that begin at one box stay on one page, which can make it a little longer than `size`.
    """
    row, column = truth_cell(selection.label.number if selection.label else None, selection.annotator)
    movies = project.movies.filter(pk=selection.movie.pk) if selection.movie else project.movies.all()
    if selection.individual:
        named = Individual.objects.filter(name__iexact=selection.individual).values("movie")
        movies = movies if PERSON_ID.fullmatch(selection.individual) else movies.filter(pk__in=named)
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

    cursor = (start.time_ms, start.pk) if start else (0, 0)
    found: list[Bout] = []
    total = None if outdated or selection.individual else sum(count or 0 for count in counts.values())
    for batch in _batches(
        {movie: counts[movie] or 1 for movie in ahead if counts[movie] or movie in unknown}
    ):
        for movie, bout in _bouts_in(batch, selection, backwards):
            if (
                start
                and movie == start.movie_id
                and (bout.first >= cursor if backwards else bout.first <= cursor)
            ):
                continue
            if len(found) >= size and bout.first != found[-1].first:
                return Found(found[::-1] if backwards else found, True, total)
            found.append(bout)
    return Found(found[::-1] if backwards else found, False, total)


def _batches(boxes: dict[int, int]) -> Iterator[list[int]]:
    """Short movies are read several at a time."""
    batch, held = [], 0
    for movie, count in boxes.items():
        batch.append(movie)
        held += max(count, BOXES_AT_ONCE // MOVIES_AT_ONCE)
        if held >= BOXES_AT_ONCE:
            yield batch
            batch, held = [], 0
    if batch:
        yield batch


def _bouts_in(movies: list[int], selection: Selection, backwards: bool) -> Iterator[tuple[int, Bout]]:
    """In the order of `movies`. Someone who is settled with no label has bouts of that."""
    import polars as pl

    from bouts.activity import INDIVIDUAL, activity_of
    from bouts.observations import Observations
    from db.dataframes import long_table_of, table_of

    def whole_numbers(**fields: str) -> dict[str, Any]:
        return {name: (field, pl.Int64) for name, field in fields.items()}

    # An annotator may have answered only part of a bout, which does not make it shorter.
    matching = Box.objects.filter(_matching(replace(selection, annotator=None)), movie__in=movies)
    boxes = long_table_of(
        matching, **whole_numbers(box="pk", movie="movie", time_ms="time_ms", person="person")
    )
    truth = Truth.objects.filter(box__movie__in=movies)
    truth = truth.filter(label=selection.label) if selection.label else truth
    labels = long_table_of(truth, **whole_numbers(box="box", label="label__number"))
    if selection.removed:  # each is restored by itself
        boxes = boxes.with_columns(person="box")
    labelled = boxes.join(labels, "box", "left").with_columns(
        pl.col("label").fill_null(NO_LABEL), source=pl.lit(None, pl.String)
    )
    bounds = whole_numbers(movie="pk", interval_ms="interval_ms", start_ms="cut_from_ms", end_ms="cut_to_ms")
    bouts = activity_of(Observations(table_of(Movie.objects.filter(pk__in=movies), **bounds), labelled)).bouts
    candidates = boxes
    if selection.annotator:
        answered = table_of(matching.filter(_answered_by(selection.annotator)), box=("pk", pl.Int64))
        candidates = boxes.join(answered, "box", "semi")
    cards = (
        bouts.group_by(*INDIVIDUAL, "first_ms", "last_ms", "start_ms", "end_ms")
        .agg(pl.col("label").filter(pl.col("label") != NO_LABEL))
        .join(
            boxes.group_by(*INDIVIDUAL, first_ms="time_ms").agg(first=pl.min("box")),
            [*INDIVIDUAL, "first_ms"],
        )
        # Times are doubled, so that the middle is a whole number.
        .with_columns(middle=pl.col("first_ms") + pl.col("last_ms"))
        .sort("middle")
        .join_asof(
            candidates.with_columns(middle=2 * pl.col("time_ms")).sort("middle"),
            on="middle",
            by=INDIVIDUAL,
            strategy="nearest",
            check_sortedness=False,
        )
        .filter(pl.col("time_ms").is_between("first_ms", "last_ms"))
        .sort("first_ms", "first", "last_ms", descending=backwards)
    )
    for movie in movies:
        own = cards.filter(movie=movie).select("first_ms", "first", "box", "start_ms", "end_ms", "label")
        for first_ms, first, *rest in own.iter_rows():
            yield movie, Bout((first_ms, first), *rest)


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
        matches &= _answered_by(selection.annotator)
    if selection.individual:
        matches &= _of(selection.individual)
    return matches & Q(keyframe__status=Keyframe.Status.OPEN)


def _answered_by(annotator: int) -> Q:
    answers = standing_answers().filter(round=OuterRef("pk"), user=annotator)
    return Q(Exists(Round.objects.filter(Exists(answers), box=OuterRef("pk"), kind=Round.Kind.ACTIONS)))


def _of(individual: str) -> Q:
    """The boxes of whoever has this name in any movie, or this person id."""
    named = Individual.objects.filter(
        name__iexact=individual, movie=OuterRef("movie"), person=OuterRef("person")
    )
    number = PERSON_ID.fullmatch(individual)
    return Q(Exists(named)) | (Q(person=int(number[1])) if number else Q())
