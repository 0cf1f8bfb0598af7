"""The job that drives the assistant. It plans the next questions, and labels the rest once accepted."""

import math
from collections.abc import Collection, Sequence

import numpy as np
from django.dispatch import receiver

from annotation.movie_lock import lock_for_change
from assistant import checks, workers
from assistant.models import Acceptance, Assistant, Batch, ModelLabels, Question
from assistant.questions import ask, call_worker, directing, free_keyframes
from jobs.attempts import Attempt
from jobs.kinds import job_kind
from jobs.models import Job
from movies.models import Movie, Split
from projects.models import Project
from training.assistant import descriptions
from training.assistant.chooser import choose, stretch_keyframes
from training.assistant.fitting import Fitted, fit

# Stretches in a plan: enough for a fast team while a large project is fitted again.
PLANNED = 150
# It is fitted again after this many questions, or after this share of those so far if that is more.
REFIT_AFTER, REFIT_SHARE = 6, 0.06
# While movies are still being described, it is fitted again when the described ones have grown by this much.
GROWTH = 1.25


@job_kind("Fit the assistant's model", queue="labels", priority=1)
def run_assistant(attempt: Attempt, project_id: int) -> None:
    project = Project.objects.filter(pk=project_id, assisted=True).first()
    if project is None:
        return
    assistant, _ = Assistant.objects.get_or_create(project=project)
    movies = list(project.movies.filter(split=Split.TRAIN).exclude(sha256="").order_by("pk"))
    if acceptance := Acceptance.objects.filter(project=project).first():
        _label_the_rest(attempt, assistant, acceptance, movies)
    if acceptance is None or acceptance.teaching:
        _plan(attempt, assistant, acceptance, movies)


workers.KINDS |= {"fit": run_assistant, "describe": descriptions.describe_movie}


@receiver(descriptions.movie_described)
def _notice_descriptions(movie: Movie, **_: object) -> None:
    project = movie.project
    if project.assisted and not (project.fits.exists() and descriptions.undescribed([movie])):
        call_worker(project)


def _plan(
    attempt: Attempt, assistant: Assistant, acceptance: Acceptance | None, movies: Sequence[Movie]
) -> None:
    project = assistant.project
    last = project.fits.order_by("pk").last()
    before = set(last.movies if last else ())
    # A movie that was whole once stays so, although each edit has a few of its boxes described again.
    planned = project.questions.filter(turn=None)
    due = assistant.turns >= assistant.refit_at or not planned.exists()
    pending = _undescribed([movie for movie in movies if movie.pk not in before], exactly=due)
    # No check falls on a paused movie, so the fit does not speak for it, and it gets its own checks later.
    paused = [movie.pk for movie in movies if movie.paused]
    whole = {movie.pk for movie in movies}.difference(pending, paused)
    other_movies = whole != before and (not pending or len(whole) >= GROWTH * len(before))
    if not (due or other_movies):
        return
    checks.store_scores(project)
    fitted, rng = fit(project, movies), _generator(assistant)
    if not len(fitted.rows):
        return
    record = fitted.record([movie.pk for movie in movies], whole)
    fitted = fitted.without(paused)
    if acceptance:
        fitted = fitted.sure_of(acceptance.labels)
    questions = _mixed(_helpful(fitted, rng), _checks(fitted, whole, rng), _check_share(project), rng)
    with directing(project) as assistant, attempt.writing():
        if not _stands(project, acceptance):
            return
        record.save()
        for question in questions:
            question.project = project
            question.fit = record if question.purpose == Question.Purpose.CHECK else None
        planned.delete()
        remaining = set(project.movies.values_list("pk", flat=True))
        Question.objects.bulk_create(question for question in questions if question.movie_id in remaining)
        assistant.refit_at = assistant.turns + max(REFIT_AFTER, round(REFIT_SHARE * assistant.turns))
        assistant.save(update_fields=["refit_at"])


def _undescribed(movies: Sequence[Movie], exactly: bool) -> set[int]:
    """Unless `exactly`, one that waits for a worker is not read, as that worker will call again."""
    jobs = descriptions.describe_movie.jobs().filter(
        state=Job.State.QUEUED, subject__in=[m.pk for m in movies]
    )
    queued = set() if exactly else set(jobs.values_list("subject", flat=True))
    return queued | descriptions.undescribed([movie for movie in movies if movie.pk not in queued])


def _helpful(fitted: Fitted, rng: np.random.Generator) -> list[Question]:
    project, seed = fitted.project, int(rng.integers(2**31))
    keyframes = PLANNED * stretch_keyframes(project.interval_ms, project.segment_ms)
    chosen = choose(
        fitted.rows, fitted.answers, fitted.opinion, fitted.free, keyframes, project.segment_ms, seed
    )
    interval = dict(fitted.keyframes.select("movie", "interval_ms").unique().iter_rows())
    return [
        Question(
            movie_id=stretch.movie,
            times=list(range(stretch.start_ms, stretch.end_ms, interval[stretch.movie])),
            purpose=Question.Purpose.LEARN,
        )
        for stretch in chosen
    ]


def _checks(fitted: Fitted, whole: Collection[int], rng: np.random.Generator) -> list[Question]:
    length = stretch_keyframes(fitted.project.interval_ms, fitted.project.segment_ms)
    if fitted.answered_keyframes() < checks.LEARN_FIRST * length:
        return []
    return fitted.with_predictions(
        checks.draw(fitted.described(whole), round(PLANNED * checks.EARLY_SHARE), rng)
    )


def _check_share(project: Project) -> float:
    return checks.EARLY_SHARE if checks.asked_checks(project).count() < checks.EARLY else checks.SHARE


def _mixed(
    helpful: list[Question], drawn: list[Question], share: float, rng: np.random.Generator
) -> list[Question]:
    """Checks come at even steps from a random start, which moves with every fit."""
    places = [index + 0.5 for index in range(len(helpful))]
    places += list((np.arange(len(drawn)) + rng.random()) * (1 - share) / share)
    questions = helpful + drawn
    return [questions[index] for index in np.argsort(places, kind="stable")]


def _label_the_rest(
    attempt: Attempt, assistant: Assistant, acceptance: Acceptance, movies: Sequence[Movie]
) -> None:
    project = assistant.project
    checks.store_scores(project)
    unlabelled = free_keyframes(project).filter(movie__model_labels__isnull=True)
    wanted = set(unlabelled.values_list("movie", flat=True).distinct())
    first = not acceptance.batches.exists()
    pending = _undescribed([movie for movie in movies if movie.pk in wanted], exactly=first)
    ready, covered = wanted - pending, checks.covered_by(acceptance) if first else set()
    # Movies that arrive together are checked together, in a few batches rather than one each.
    if not ready or pending & covered or (not first and len(ready) < len(pending)):
        for movie in movies:
            if movie.pk in pending & covered:
                descriptions.describe_movie.enqueue(movie)
        return
    fitted, rng = fit(project, movies), _generator(assistant)
    if not fitted.answered_keyframes():  # what people labelled is still to be described
        return
    groups = [(ready & covered, False), (ready - covered, True)]
    batches = [(fitted.record(ids, ids), afresh) for ids, afresh in groups if ids]
    labels = {movie: fitted.model_labels(movie, acceptance.labels) for movie in ready}
    with directing(project) as assistant, attempt.writing():
        if not _stands(project, acceptance):
            return
        for record, afresh in batches:
            record.save()
            batch = Batch.objects.create(
                acceptance=acceptance, fit=record, afresh=afresh, turns=assistant.turns
            )
            for movie in lock_for_change(project.movies.filter(pk__in=record.movies)):
                labels[movie.pk].batch = batch
            ModelLabels.objects.bulk_create([row for row in labels.values() if row.batch_id == batch.pk], 10)
            for check in _checks_afresh(fitted, record.movies, rng) if afresh else ():
                check.project, check.fit, check.batch = project, record, batch
                ask(assistant, check)


def _checks_afresh(fitted: Fitted, movies: Collection[int], rng: np.random.Generator) -> list[Question]:
    keyframes = fitted.keyframes_in(movies)
    stretches = float((keyframes["interval_ms"] / keyframes["stretch_ms"]).sum())
    count = min(
        max(math.ceil(checks.SHARE * stretches), checks.FEWEST_AFRESH),
        checks.MOST_AFRESH,
        round(stretches / 2),
    )
    return fitted.with_predictions(checks.draw(keyframes, count, rng))


def _stands(project: Project, acceptance: Acceptance | None) -> bool:
    """Whether an admin's decisions are still as they were when the job began."""
    now = Project.objects.filter(pk=project.pk, assisted=True)
    then = (acceptance.pk, acceptance.teaching) if acceptance else (None, None)
    return list(now.values_list("acceptance", "acceptance__teaching")) == [then]


def _generator(assistant: Assistant) -> np.random.Generator:
    return np.random.default_rng([assistant.seed, assistant.turns, assistant.project.fits.count()])
