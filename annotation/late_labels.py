"""Where nobody was asked about a label: it was added later, was retired, or was not among an import's."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import datetime
from functools import cache
from typing import NamedTuple

from django.db.models import Count, Exists, Max, Min, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce

from annotation.keyframe_stages import EXPORTED
from annotation.models import ImportedStretch, ImportedVocabulary, Round, Submission
from annotation.rounds import standing_answers
from consensus.ballots import Stage
from consensus.models import Truth
from detection.models import Box
from movies.models import Keyframe
from projects.models import Label, Project

# Whoever answers at these stages chooses from the whole vocabulary, as it was when the task was given out.
CHOOSING = (Stage.PROPOSE, Stage.REVIEW)


class Unasked(NamedTuple):
    movie: int
    time_ms: int
    label: int
    # Someone on the keyframe is in the queue for it. Without footage, nobody can be.
    going_round: bool


def late_labels(project: Project) -> list[Label]:
    """Those added after someone was labelled, whether or not movies have been sent round again since."""
    return _added_after(project, project.submissions.all())


def _added_after(project: Project, submissions: QuerySet[Submission]) -> list[Label]:
    began = submissions.filter(stage__in=CHOOSING).aggregate(first=Min("issued"))["first"]
    return list(project.labels.filter(Q(added_after_box__gt=0) | (Q(added__gt=began) if began else Q())))


def never_asked(project: Project, movies: Collection[int]) -> list[Unasked]:
    """Each settled keyframe of these movies with each label that someone on it has not been asked about."""
    going_round: dict[tuple[int, int, int], bool] = defaultdict(bool)
    for _, one in _unasked(project, movies, EXPORTED):
        going_round[one.movie, one.time_ms, one.label] |= one.going_round
    return [Unasked(*place, asked) for place, asked in going_round.items()]


def people_never_asked(project: Project, movies: Collection[int]) -> Iterator[tuple[int, Unasked]]:
    """The same by person id, wherever labelling has begun."""
    return _unasked(project, movies, Q(ready=True))


def _unasked(project: Project, movies: Collection[int], keyframes: Q) -> Iterator[tuple[int, Unasked]]:
    imported = _Imported(project, movies)
    added = _added_after(project, Submission.objects.filter(movie__in=movies))
    # A label that is retired, and that nobody has, is in no file that could make it look absent.
    is_used = Exists(Truth.objects.filter(label=OuterRef("pk")))
    interrupted = Q(is_used, retired__isnull=False) | Q(retired=None, past_retirements__isnull=False)
    if not (late := list({*added, *imported.lacked, *project.labels.filter(interrupted)})):
        return

    @cache  # the people of one task share a time
    def lacking_at(offered: datetime) -> frozenset[int]:
        return frozenset(label.number for label in late if not label.was_offered(offered))

    offered, (decided, in_queue) = _offered(movies), _sent_round(movies, late)
    has = Truth.objects.filter(box__movie__in=movies, label__in=late)
    for box, number in has.values_list("box", "label__number"):
        decided[box].add(number)
    boxes = Box.objects.present().filter(keyframe__in=Keyframe.objects.filter(keyframes, movie__in=movies))
    for box, movie, time_ms, person in boxes.values_list("pk", "movie", "time_ms", "person"):
        times, was_imported = offered.get(box, ((), True))
        lacking = list(map(lacking_at, times))
        if was_imported:
            in_files = imported.lacking(movie, time_ms)
            before = (label.number for label in late if box <= label.added_after_box)
            lacking.append(frozenset(before) if in_files is None else in_files)
        for number in frozenset.intersection(*lacking).difference(decided.get(box, ())):
            yield person, Unasked(movie, time_ms, number, number in in_queue.get(box, ()))


class _Imported:
    """The labels that the imports of some movies were not about."""

    def __init__(self, project: Project, movies: Collection[int]) -> None:
        stretches = ImportedStretch.objects.filter(movie__in=movies)
        vocabularies = ImportedVocabulary.objects.filter(pk__in=stretches.values("vocabulary"))
        asked = {pk: set(labels) for pk, labels in vocabularies.values_list("pk", "labels")}
        self.lacked = list(project.labels.exclude(pk__in=set.intersection(*asked.values()))) if asked else []
        lacking = {
            pk: frozenset(label.number for label in self.lacked if label.pk not in labels)
            for pk, labels in asked.items()
        }
        self._stretches = defaultdict(list)
        rows = stretches.filter(vocabulary__in=list(asked))
        for movie, first, last, pk in rows.values_list("movie", "first_ms", "last_ms", "vocabulary"):
            self._stretches[movie].append((first, last, lacking[pk]))

    def lacking(self, movie: int, time_ms: int) -> frozenset[int] | None:
        """None where no import left a record, as those of version 0.1.0 did not."""
        found = [labels for first, last, labels in self._stretches[movie] if first <= time_ms <= last]
        return frozenset.intersection(*found) if found else None


def _offered(movies: Collection[int]) -> dict[int, tuple[tuple[datetime, ...], bool]]:
    """By box, when the vocabulary was first and last put before someone whose leaving a label out says no to
    it, and whether it had imported labels before."""
    choices = standing_answers().filter(
        round__movie__in=movies, round__kind=Round.Kind.ACTIONS, stage__in=CHOOSING
    )
    choices = choices.exclude(body__has_key="flag")
    # Someone who is set aside counts only where nobody else chose, as the voting rule then goes by them.
    first, last = (
        Coalesce(end("submission__issued", filter=Q(set_aside=False)), end("submission__issued"))
        for end in (Min, Max)
    )
    given = Count("pk", filter=Q(round__given__isnull=False))
    rows = choices.values_list("round__box").annotate(first=first, last=last, given=given)
    return {box: ((first, last), bool(given)) for box, first, last, given in rows}


def _sent_round(
    movies: Collection[int], late: list[Label]
) -> tuple[dict[int, set[int]], dict[int, set[int]]]:
    """By box, the labels that have been round for it, and those that it is in the queue for."""
    decided, in_queue = defaultdict(set), {}
    retired = {label.number for label in late if label.retired}
    rounds = Round.objects.filter(movie__in=movies, kind=Round.Kind.ACTIONS).exclude(extra_candidates=[])
    for round in rounds.values_list("box", "extra_candidates", "stands", "asked_again", "rank", named=True):
        waiting = set(round.asked_again or ()) if round.stands else set()
        decided[round.box] = set(round.extra_candidates) - waiting - retired
        if waiting and round.rank is not None:
            in_queue[round.box] = waiting - retired
    if retired:  # retiring a label ends its round, whether or not anyone has voted
        votes = standing_answers().filter(round__in=rounds, stage=Stage.VERIFY)
        for box, body in votes.values_list("round__box", "body"):
            decided[box].update(retired.intersection(body.get("no", ())))
    return decided, in_queue
