"""Labels that joined the vocabulary after work had begun, and where nobody was asked about them."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from datetime import datetime
from functools import cache
from typing import NamedTuple

from django.db.models import Max, Min, Q, QuerySet
from django.db.models.functions import Coalesce

from annotation.keyframe_stages import EXPORTED
from annotation.models import Round, Submission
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
    late = _added_after(project, Submission.objects.filter(movie__in=movies))
    going_round: dict[tuple[int, int, int], bool] = defaultdict(bool)
    for _, one in _unasked(movies, EXPORTED, late, lambda label, time: label.added <= time):
        going_round[one.movie, one.time_ms, one.label] |= one.going_round
    return [Unasked(*place, asked) for place, asked in going_round.items()]


def people_never_asked(project: Project, movies: Collection[int]) -> Iterator[tuple[int, Unasked]]:
    """The same by person id, wherever labelling has begun, and for retired labels too."""
    late = _added_after(project, Submission.objects.filter(movie__in=movies))
    retired = [label for label in project.labels.all() if label.retired or label.past_retirements]
    return _unasked(movies, Q(ready=True), list({*late, *retired}), Label.was_offered)


def _unasked(
    movies: Collection[int], keyframes: Q, late: list[Label], was_offered: Callable[[Label, datetime], bool]
) -> Iterator[tuple[int, Unasked]]:
    if not late:
        return

    @cache  # the people of one task share a time
    def lacking_at(offered: datetime) -> frozenset[int]:
        return frozenset(label.number for label in late if not was_offered(label, offered))

    offered, (decided, in_queue) = _last_offered(movies), _sent_round(movies, late)
    has = Truth.objects.filter(box__movie__in=movies, label__in=late)
    for box, number in has.values_list("box", "label__number"):
        decided[box].add(number)
    boxes = Box.objects.present().filter(keyframe__in=Keyframe.objects.filter(keyframes, movie__in=movies))
    for box, movie, time_ms, person in boxes.values_list("pk", "movie", "time_ms", "person"):
        if box in offered:
            labels = lacking_at(offered[box])
        else:  # it was imported with its labels
            labels = frozenset(label.number for label in late if box <= label.added_after_box)
        for number in labels.difference(decided.get(box, ())):
            yield person, Unasked(movie, time_ms, number, number in in_queue.get(box, ()))


def _last_offered(movies: Collection[int]) -> dict[int, datetime]:
    """By box, when the vocabulary was last put before someone whose leaving a label out says no to it."""
    choices = standing_answers().filter(
        round__movie__in=movies, round__kind=Round.Kind.ACTIONS, stage__in=CHOOSING
    )
    choices = choices.exclude(body__has_key="flag")
    # Someone who is set aside counts only where nobody else chose, as the voting rule then goes by them.
    last = Coalesce(Max("submission__issued", filter=Q(set_aside=False)), Max("submission__issued"))
    return dict(choices.values_list("round__box").annotate(last=last))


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
