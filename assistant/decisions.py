"""What an admin decides: to turn the assistant on or off, its target, and to accept the rest or withdraw."""

from collections.abc import Collection
from dataclasses import asdict

from django.db.models import Q

from annotation.movie_lock import lock_for_change
from assistant import agreement
from assistant.checks import asked_checks, latest, learning_checks, results, store_scores
from assistant.models import Acceptance, Assistant, Question
from assistant.questions import call_worker, directing, free_keyframes, take_back
from assistant.workers import job_to
from consensus.models import Truth
from core.errors import BadInput
from detection.unproposed import UNPROPOSED
from movies.models import Keyframe, Split
from pipeline.recount import requeue_movie
from projects.models import Project

LOWEST_TARGET, HIGHEST_TARGET = 0.5, 0.99


def turn(project: Project, on: bool) -> None:
    """Turning it off withdraws the model's labels. Answers and checks stay."""
    with directing(project) as assistant:
        project.assisted = on
        if not Project.objects.filter(pk=project.pk, assisted=not on).update(assisted=on):
            return
        movies = lock_for_change(project.movies.filter(split=Split.TRAIN))
        _start_afresh(assistant)
        requeue_movie.restart_all(movies)
        if on:
            job_to("describe").restart_all(movies)


def set_target(project: Project, target: float) -> None:
    if not LOWEST_TARGET <= target <= HIGHEST_TARGET:
        raise BadInput(f"The target must be from {LOWEST_TARGET:.0%} to {HIGHEST_TARGET:.0%}.")
    with directing(project):
        Assistant.objects.filter(project=project).update(target=target)


def accept(project: Project, labels: Collection[int] | None, by: str, teaching: bool = False) -> None:
    """Has the model label what is left: with these labels, or with all. More can be accepted later.

    The questions stop, unless they go on `teaching` the labels that are left out.
    """
    offered = set(project.labels.filter(retired=None).values_list("number", flat=True))
    chosen = sorted(offered if labels is None else set(labels))
    if unknown := [label for label in chosen if label not in offered]:
        raise BadInput(f"The project offers no label numbered {unknown[0]}.")
    if not chosen:
        raise BadInput("Choose at least one label to accept.")
    teaching = teaching and len(chosen) < len(offered)
    store_scores(project)
    with directing(project) as assistant:
        if earlier := Acceptance.objects.filter(project=project).first():
            before = offered.intersection(earlier.labels)
            if before == set(chosen):
                _set_teaching(project, earlier, teaching)
                return
            if not before.issubset(chosen):
                raise BadInput("The rest has already been accepted, for other labels. Withdraw that first.")
            _start_afresh(assistant)
        if reason := why_not_accept(project):
            raise BadInput(reason)
        checks = results(asked_checks(project))
        used = latest(checks)
        scores, bounds = [check.score for check in used], agreement.whenever_stopped
        figures = {"overall": agreement.overall(scores, bounds), "people": agreement.between_people(scores)}
        figures |= {str(label): agreement.for_label(scores, label, bounds) for label in chosen}
        Acceptance.objects.create(
            project=project,
            by=by,
            labels=chosen,
            checks=[check.id for check in used],
            figures={name: figure and asdict(figure) for name, figure in figures.items()},
            teaching=teaching,
        )
        _drop_questions(project, [check.id for check in checks])


def _set_teaching(project: Project, acceptance: Acceptance, teaching: bool) -> None:
    if acceptance.teaching != teaching:
        Acceptance.objects.filter(pk=acceptance.pk).update(teaching=teaching)
        _drop_questions(project, [*acceptance.checks, *(check.id for check in learning_checks(project))])


def _drop_questions(project: Project, reached: Collection[int]) -> None:
    """A check that was passed over stays in the queue, and counts against the model until it is answered."""
    kept = project.questions.filter(Q(pk__in=reached) | Q(batch__isnull=False))
    take_back(Keyframe.objects.filter(movie__project=project).exclude(turn__in=kept.values("turn")))
    project.questions.exclude(pk__in=kept).delete()
    call_worker(project)


def why_not_accept(project: Project) -> str:
    if not Project.objects.filter(pk=project.pk, assisted=True).exists():
        return "The assistant is off, so there is nothing to accept."
    taught = Truth.objects.filter(label__project=project, box__movie__split=Split.TRAIN)
    if not taught.filter(box__keyframe__has_still=True).exists():
        return "The model has nothing to go on yet. Label some stretches first."
    if free_keyframes(project).filter(UNPROPOSED).exists():
        return (
            "Some keyframes have no boxes yet, so the model would take them for empty. Go on labelling until "
            "a proposer has taken over: the project's overview says where that stands."
        )
    if not free_keyframes(project).exists():
        return "Nothing is left for the model to label."
    return ""


def withdraw(project: Project) -> None:
    """Deletes the model's labels, and the questions go on."""
    with directing(project) as assistant:
        if Acceptance.objects.filter(project=project).exists():
            _start_afresh(assistant)
            call_worker(project)


def _start_afresh(assistant: Assistant) -> None:
    project = assistant.project
    own_checks = Question.objects.filter(project=project, batch__isnull=False)
    take_back(Keyframe.objects.filter(movie__project=project, turn__in=own_checks.values("turn")))
    lock_for_change(project.movies.filter(model_labels__isnull=False))  # so that open timelines follow
    Acceptance.objects.filter(project=project).delete()
    project.questions.filter(turn=None).delete()
    assistant.refit_at = 0
    assistant.save(update_fields=["refit_at"])
