"""Decisions that reach back over work already done. Each ends in a recount of the answers given."""

import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from django.db import transaction
from django.db.models import Max, Q, QuerySet

from annotation.keyframe_stages import SETTLED
from annotation.models import Answer, Lease, Round, SetAside
from annotation.movie_lock import changing, lock_for_change
from annotation.rounds import open_action_rounds, update_rounds
from consensus.ballots import Stage
from core.errors import BadInput
from core.names import name_key
from jobs.attempts import Attempt, claim_job, recover_abandoned
from jobs.kinds import job_kind
from jobs.models import Job
from jobs.runner import run
from movies.models import Keyframe, LockedMovie, Movie, Split
from movies.splits import check_move
from pipeline.ingest.preparation import movie_for
from pipeline.ingest.replacement import call_teacher
from pipeline.models import Revisit, movie_requeued
from pipeline.reopen import count_votes
from pipeline.stages import advance
from projects.models import Label, Project, lock_project

# Keyframes per transaction, few enough that annotators' saves never wait long.
BATCH = 100
# The most that a request recounts for itself, rather than leave to a worker.
MOST_MOVIES_INLINE = 100
MOST_KEYFRAMES_INLINE = 10_000
POLL_SECONDS = 0.2
# Keyframes that have no work to hold back or return, and no place in the assistant's order.
DONE_WITH = SETTLED & Q(turn=None) & (Q(links_verified=True) | Q(linked=False) | Q(has_still=False))


@job_kind("Recount answers", queue="labels")
def recount_movie(attempt: Attempt, movie_id: int) -> None:
    """Rebuilds the movie's ground truth from its answers, decisions and imports."""
    movie = movie_for(movie_id)
    revisits = dict(movie.revisits.values_list("pk", "label__number"))
    keyframes = list(movie.keyframes.order_by("time_ms").values_list("pk", flat=True))
    for start in range(0, len(keyframes), BATCH):
        batch = keyframes[start : start + BATCH]
        with changing(movie_id, attempt) as movie:
            if revisits:
                imported = movie.boxes.present().filter(keyframe__in=batch, keyframe__ready=True, rounds=None)
                open_action_rounds(movie, list(imported.select_related("keyframe")))
            found = Round.objects.filter(keyframe__in=batch, kind=Round.Kind.ACTIONS)
            rounds = list(found.select_related("box", "keyframe"))
            if revisits:
                _send_round(rounds, set(revisits.values()))
            count_votes(movie, rounds)
        attempt.report(start / len(keyframes))
    Revisit.objects.filter(pk__in=revisits).delete()


@job_kind("Update the queue", queue="labels")
def requeue_movie(attempt: Attempt, movie_id: int) -> None:
    """Holds the movie's work back for the assistant, or returns it to the ordinary queue."""
    movie = movie_for(movie_id)
    times = list(movie.keyframes.filter(~DONE_WITH).order_by("time_ms").values_list("time_ms", flat=True))
    for start in range(0, len(times), BATCH):
        with changing(movie_id, attempt) as movie:
            advance(movie, times[start : start + BATCH])
        attempt.report(start / len(times))
    movie_requeued.send(Movie, movie=movie)


def _send_round(rounds: Sequence[Round], labels: Collection[int]) -> None:
    """Makes them candidates wherever work has begun. What was settled stands while they go round."""
    last_answers = dict(Answer.objects.filter(round__in=rounds).values_list("round").annotate(Max("pk")))
    handed_out = set(Lease.objects.filter(round__in=rounds, skipped=False).values_list("round", flat=True))
    changes = []
    for round in rounds:
        new = sorted(set(labels).difference(round.extra_candidates))
        begun = round.stage != Stage.PROPOSE or round.proposers or round.pk in handed_out
        fields: dict[str, Any] = {"extra_candidates": sorted([*round.extra_candidates, *new])}
        if round.stands and round.stage != Stage.SETTLED:
            fields["asked_again"] = [*(round.asked_again or ()), *new]
        elif round.stage == Stage.SETTLED or (round.stage == Stage.PROPOSE and round.given is not None):
            fields |= {"asked_again": new, "asked_again_after": last_answers.get(round.pk, 0)}
        if new and (begun or round.given is not None):
            changes.append((round, fields))
    update_rounds(changes)


def recount_later(movies: Iterable[LockedMovie]) -> None:
    """For movies whose answers now count differently. Locking them has outdated their summaries."""
    recount_movie.restart_all(movies)


def unfinished_recounts(project: Project) -> QuerySet[Job]:
    """Their movies' ground truth may be out of date, also where they failed or were cancelled."""
    return recount_movie.jobs().filter(subject__in=project.movies.values("pk")).exclude(state=Job.State.DONE)


def finish_recounts(project: Project) -> None:
    """Runs them in this process, and waits for those that a worker has begun."""
    jobs = unfinished_recounts(project)
    _restart_stopped(project)
    while job := jobs.order_by("state", "pk").first():  # those that are running come last
        if job.state == Job.State.RUNNING:
            time.sleep(POLL_SECONDS)
            recover_abandoned()
        elif job.state != Job.State.QUEUED:
            raise BadInput(f"The labels are out of date: “{job}” stopped. {job.error}".strip())
        elif attempt := claim_job(job):
            run(attempt)


def refuse_long_recount(project: Project) -> None:
    """For a request that is about to read the ground truth, and so to finish the recounts."""
    movies = unfinished_recounts(project).values("subject")
    left, keyframes = movies.count(), Keyframe.objects.filter(movie__in=movies)
    if left > MOST_MOVIES_INLINE or keyframes[MOST_KEYFRAMES_INLINE:].exists():
        _restart_stopped(project)
        raise BadInput(
            f"The answers are being recounted, so the labels are out of date. Movies left: {left:,}. "
            "Try again when a worker has finished them."
        )


def _restart_stopped(project: Project) -> None:
    stopped = unfinished_recounts(project).filter(state__in=[Job.State.FAILED, Job.State.CANCELLED])
    recount_movie.restart_all(project.movies.filter(pk__in=stopped.values("subject")))


@transaction.atomic
def ask_again(label: Label, movies: Iterable[Movie]) -> None:
    """Sends movies round again for one label, which becomes a candidate for everyone already labelled."""
    movies = list(movies)
    Revisit.objects.bulk_create(Revisit(movie=movie, label=label) for movie in movies)
    recount_movie.restart_all(movies)


@transaction.atomic
def set_aside(project: Project, user_id: int, aside: bool = True) -> None:
    """Stops, or resumes, counting someone's labels and votes. Their boxes and links stand."""
    lock_project(project.pk)
    if aside:
        SetAside.objects.get_or_create(project=project, user_id=user_id)
    else:
        SetAside.objects.filter(project=project, user=user_id).delete()
    answered = project.submissions.filter(user=user_id).values("movie")
    recount_later(lock_for_change(project.movies.filter(pk__in=answered)))


@transaction.atomic
def assign_splits(project: Project, splits: Mapping[int, str]) -> set[int]:
    """Moves movies, by id, and the rest of their groups with them. Returns the ids of all that moved."""
    lock_project(project.pk)
    movies = list(project.movies.order_by("pk"))
    by_group: dict[str, str] = {}
    for movie in movies:
        group = name_key(movie.group)
        if group and movie.pk in splits and by_group.setdefault(group, splits[movie.pk]) != splits[movie.pk]:
            raise BadInput(f"The group “{movie.group}” cannot be in two splits.")
    moves = {
        movie.pk: split
        for movie in movies
        if (split := splits.get(movie.pk) or by_group.get(name_key(movie.group), movie.split)) != movie.split
    }
    moved, preset = lock_for_change(project.movies.filter(pk__in=moves)), project.preset_for
    for movie in moved:
        check_move(movie, moves[movie.pk])
    for split in Split:
        project.movies.filter(pk__in=[pk for pk in moves if moves[pk] == split]).update(split=split)
    recount_later(movie for movie in moved if preset(moves[movie.pk]) != preset(movie.split))
    if project.assisted:
        requeue_movie.restart_all(moved)
    call_teacher(project)
    return set(moves)
