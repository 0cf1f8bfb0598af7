"""Proposes again on keyframes that nobody has touched, once a project has another subject or a proposer."""

from django.db.models import CharField, Exists, OuterRef, Q, QuerySet, Value
from django.db.models.functions import Cast, Concat
from django.dispatch import receiver
from django.utils import timezone

from annotation.models import Lease, Round
from annotation.movie_lock import changing
from core.subjects import class_for, singular
from db.bulk import delete_with_dependants
from detection.known_subjects import classes_of
from detection.models import Box, Individual, Threshold
from detection.proposals import find_candidates, proposer_name, store_proposals
from detection.sources import NO_PROPOSER, TRAINED
from detection.unproposed import (
    UNPROPOSED,
    drawn_first,
    lacks_proposer,
    leave_to_people,
    proposer_if_any,
)
from jobs.attempts import Attempt
from jobs.kinds import job_kind
from jobs.models import Job
from linking.stored_links import awaiting_links
from movies.models import Keyframe, Movie
from pipeline.ingest.preparation import STRETCH, keyframes_prepared, movie_for, propose_boxes
from pipeline.models import movie_requeued, teacher_wanted
from pipeline.reopen import after_edits
from pipeline.stages import advance
from projects.models import Project

# Starts the model's name on candidates that were for an earlier subject.
EARLIER = "earlier subject "


def call_teacher(project: Project) -> None:
    """There may be more to learn from, or keyframes that have been let go."""
    if drawn_first(project):
        teacher_wanted.send(Project, project=project)


@receiver(keyframes_prepared)
def _notice_boxes(movie: Movie, **_: object) -> None:
    if movie.fully_cut and not movie.project.whole_scene and not awaiting_links(movie).exists():
        call_teacher(movie.project)


def replaceable(project: Project, model: str) -> QuerySet[Keyframe]:
    """The keyframes that `model` should look at again."""
    if model == NO_PROPOSER or drawn_first(project):
        outdated = Q(candidates__isnull=False) & ~Q(candidates__threshold__model=model)
    else:
        outdated = Q(candidates__threshold__model__startswith=EARLIER)
    named = Individual.objects.filter(movie=OuterRef("movie"), person=OuterRef("person"))
    touched = ~Q(origin=Box.Origin.PROPOSER) | Q(confirmed=True) | ~Q(removed="") | Q(link_verified=True)
    asked = Round.objects.filter(Q(box__isnull=False) | ~Q(reason=""), keyframe=OuterRef("pk"))
    held = Lease.objects.filter(round__keyframe=OuterRef("pk"), skipped=False, ends__gt=timezone.now())
    return Keyframe.objects.filter(
        outdated,
        ~Exists(Box.objects.filter(touched | Exists(named), keyframe=OuterRef("pk"))),
        ~Exists(asked),
        ~Exists(held),
        # The assistant's questions and labels name the boxes that are there.
        UNPROPOSED | Q(turn=None, movie__model_labels__isnull=True),
        movie__project=project,
        proposed=True,
        checked=False,
        status=Keyframe.Status.OPEN,
    )


@job_kind("Propose boxes again", queue="models", priority=-1)
def replace_proposals(attempt: Attempt, movie_id: int) -> bool:
    """The keyframes stay in the queue meanwhile, so nobody waits for it."""
    project = movie_for(movie_id).project
    if project.whole_scene:
        return False
    proposer = proposer_if_any(project)
    model = proposer.name if proposer else NO_PROPOSER
    keyframes = list(replaceable(project, model).filter(movie=movie_id).order_by("time_ms")[:STRETCH])
    if not keyframes:
        return False
    found = find_candidates(proposer, keyframes) if proposer else []
    with changing(movie_id, attempt) as movie:
        if movie.project.subject != project.subject:
            return True
        remaining = replaceable(project, model).filter(movie=movie)
        free = dict(remaining.filter(pk__in=[one.pk for one in keyframes]).values_list("pk", "time_ms"))
        boxes = Box.objects.filter(keyframe__in=list(free))
        had_boxes = set(boxes.values_list("time_ms", flat=True))
        delete_with_dependants(boxes)
        movie.keyframes.filter(pk__in=list(free)).update(proposed=False)
        if proposer:
            store_proposals(movie, keyframes, found, proposer)
        else:
            leave_to_people(movie, keyframes)
        # Boxes that were drawn on an empty keyframe still count if they arrive late.
        after_edits(movie, {time: time in had_boxes for time in free.values()})
        advance(movie, free.values())
        if not (more := remaining.exists()):
            movie_requeued.send(Movie, movie=movie)
    return more


def replace_outdated(project: Project) -> None:
    """Leaves alone a movie whose job is under way, or has stopped."""
    model = NO_PROPOSER if lacks_proposer(project) else proposer_name(project)
    unfinished = replace_proposals.jobs().exclude(state=Job.State.DONE).values("subject")
    movies = project.movies.exclude(pk__in=unfinished)
    outdated = replaceable(project, model).filter(movie=OuterRef("pk"))
    replace_proposals.restart_all(movies.filter(Exists(outdated)))


def follow_settings(before: Project, project: Project) -> None:
    """After an admin has changed its subject or its proposer."""
    other_subject = _sought(before.subject, project) != _sought(project.subject, project)
    if other_subject:
        earlier = Threshold.objects.filter(movie__project=project).exclude(model=NO_PROPOSER)
        earlier.update(model=Concat(Value(EARLIER), Cast("pk", CharField())))
        if project.proposer == before.proposer and project.proposer.startswith(TRAINED):
            project.proposer = ""
            project.save(update_fields=["proposer"])
    failed = propose_boxes.jobs().filter(state=Job.State.FAILED).values("subject")
    propose_boxes.restart_all(project.movies.filter(pk__in=failed))
    if other_subject or drawn_first(project):
        unchecked = Keyframe.objects.filter(movie=OuterRef("pk"), checked=False, proposed=True)
        replace_proposals.restart_all(project.movies.filter(Exists(unchecked)))
        call_teacher(project)


def _sought(subject: str, project: Project) -> str:
    return class_for(subject, classes_of(proposer_name(project), subject) or ()) or singular(subject)
