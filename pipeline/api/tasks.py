from collections.abc import Callable, Sequence
from typing import Any
from uuid import UUID

from django.http import Http404
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.labels import describe_vocabulary
from annotation.models import Rank
from annotation.queue import leases
from annotation.queue.payload import describe
from annotation.queue.refresh import SET_ASIDE, refresh, resume
from annotation.queue.review import task_for_box
from annotation.queue.selection import lease_review, lease_work, outside
from annotation.queue.tickets import Ticket, read_ticket
from annotation.steering import steering_of, why_closed
from annotation.team import must_practise, needs_reviewer
from consensus.ballots import Stage
from jobs.models import Job
from movies.models import Movie
from pipeline import practice
from pipeline.api import replies, requests
from pipeline.ingest.preparation import cut_movie, link_people, propose_boxes
from pipeline.models import work_wanted
from pipeline.recount import requeue_movie
from pipeline.submit import submit
from projects.access import Right, project_for
from projects.models import Project

# The assistant queues one stretch at a time, which someone else may take first.
TRIES = 4


@extend_schema(responses=replies.Vocabulary)
@api_view(["GET"])
def vocabulary(request: Request, slug: str) -> Response:
    """The project's labels, by group."""
    return Response(describe_vocabulary(project_for(request.user, slug, Right.VIEW)))


@extend_schema(request=requests.TaskRequest, responses=replies.NextTask)
@api_view(["POST"])
def next_task(request: Request, slug: str) -> Response:
    """Leases the caller's next task."""
    asked = requests.read(requests.TaskRequest, request.data)
    chosen = asked["box"] is not None
    project = project_for(request.user, slug, Right.REVIEW if asked["review"] or chosen else Right.LABEL)
    user_id: Any = request.user.pk
    if project.set_aside.filter(user=user_id).exists():
        return _nothing(SET_ASIDE)
    if chosen:
        return Response({"task": describe(task_for_box(project, asked["box"]), user_id, chosen=True)})
    movie = None if asked["movie"] is None else _movie(project, asked["movie"])
    leases.release_all_but(project, user_id, asked["holding"])
    if must_practise(project, user_id):
        return Response(practice.next_question(project, user_id, asked["holding"]))
    if movie and (reason := why_closed(movie, user_id, asked["review"])):
        return _nothing(reason)
    lease_next = lease_review if asked["review"] else lease_work
    for _try in range(TRIES):
        assistant_asks = project.assisted and not asked["review"] and _call_assistant(project, user_id, movie)
        if task := lease_next(project, user_id, movie):
            return Response({"task": describe(task, user_id)})
        if not assistant_asks:
            break
    skipped = leases.skipped(project, user_id, asked["review"])
    steering = steering_of(project)
    closed = steering.paused if asked["review"] else steering.closed_to(user_id)
    skipped = skipped.filter(round__movie=movie) if movie else skipped.exclude(round__movie__in=closed)
    if asked["skipped"] and skipped.delete()[0] and (task := lease_next(project, user_id, movie)):
        return Response({"task": describe(task, user_id)})
    if skipped.exists():
        return _nothing("Only work that you skipped is left for you.", skipped=True)
    if asked["review"] and closed and not movie:
        return _nothing("Nothing needs a reviewer in the movies that are not paused.")
    if asked["review"]:
        return _nothing("Nothing in this movie needs a reviewer." if movie else "Nothing needs a reviewer.")
    if assistant_asks:  # someone else has just taken what it chose
        return _nothing("The assistant is choosing what to ask next.", soon=True)
    return _why_no_work(project, movie, set() if movie else closed)


def _call_assistant(project: Project, user_id: int, movie: Movie | None) -> bool:
    answers = work_wanted.send(Project, project=project, user_id=user_id, movie=movie)
    return any(asks for _, asks in answers)


def _movie(project: Project, movie_id: int) -> Movie:
    if movie := project.movies.filter(pk=movie_id).first():
        return movie
    raise Http404("This project has no such movie. It may have been deleted.")


def _nothing(reason: str, soon: bool = False, skipped: bool = False) -> Response:
    return Response({"task": None, "reason": reason, "soon": soon, "skipped": skipped})


def _why_no_work(project: Project, movie: Movie | None, closed: set[int]) -> Response:
    kinds = [kind.name for kind in (cut_movie, propose_boxes, link_people, requeue_movie)]
    movies = project.movies.filter(pk=movie.pk) if movie else project.movies.exclude(pk__in=closed)
    jobs = Job.objects.filter(kind__in=kinds, subject__in=movies.values("pk"))
    rounds = outside(closed, (movie or project).rounds.all())
    if jobs.filter(state__in=[Job.State.QUEUED, Job.State.RUNNING]).exists():
        return _nothing("More keyframes are being prepared.", soon=True)
    if not project.movies.exists():
        return _nothing("This project has no movies yet. An admin adds them on the project's page.")
    if jobs.filter(state=Job.State.FAILED).exists():
        which = "This" if movie else "A"
        return _nothing(f"{which} movie could not be prepared. An admin can see why on its page.")
    if movie and not movie.sha256:
        return _nothing("This movie has no video yet. An admin can add it.")
    if rounds.filter(needs_reviewer(project)).exists():
        return _nothing("Nothing more for you here. Some work is waiting for a reviewer or for more people.")
    if rounds.filter(rank__lte=Rank.BOXES).exists():
        return _nothing("Nothing more for you for now. The rest is with other people.")
    if closed:
        return _nothing(
            "Nothing more for you for now. The other movies are paused, or given to other people."
        )
    if project.assisted and not movie:
        return _nothing("The assistant has nothing more to ask. An admin can see why on its page.")
    return _nothing("This movie has nothing more to label." if movie else "Everything has been labelled.")


@extend_schema(request=requests.HeldTask, responses=replies.Refreshed)
@api_view(["POST"])
def check_task(request: Request, slug: str) -> Response:
    """Says where an answer to a task would still count, and what the task now is. It changes nothing."""
    project, ticket, held = _read_task(request, slug, requests.HeldTask)
    if ticket.practice:
        return Response(practice.check_question(project, ticket))
    return Response(refresh(project, ticket, held["corrects"], held["rounds"]))


@extend_schema(request=requests.Ticketed, responses={204: None})
@api_view(["POST"])
def resume_task(request: Request, slug: str) -> Response:
    """Takes a skipped or lapsed task back, where nobody else has taken it."""
    _, ticket, _ = _read_task(request, slug, requests.Ticketed)
    if not ticket.practice:
        resume(ticket)
    return Response(status=204)


@extend_schema(request=requests.Submission, responses=replies.Receipt, tags=["tasks"])
@api_view(["POST"])
def answers(request: Request, slug: str) -> Response:
    """Stores the answers to a task, and returns a receipt.

    An answer is kept but not counted if someone else answered after the lease ran out, the caller had
    already answered, the box is gone, the keyframe has been flagged, or it would replace something that
    the task did not show.
    """
    project, ticket, sent = _read_task(request, slug, requests.Submission)
    return Response(practice.take_answer(project, ticket, sent) if ticket.practice else submit(ticket, sent))


def _read_task(
    request: Request, slug: str, shape: type[requests.Ticketed]
) -> tuple[Project, Ticket, dict[str, Any]]:
    """Of a request that holds a ticket: the project, the ticket, and all that was sent."""
    project = project_for(request.user, slug, Right.LABEL)
    sent = requests.read(shape, request.data)
    user_id: Any = request.user.pk
    ticket = read_ticket(sent["ticket"], user_id, project.pk)
    if ticket.stage == Stage.REVIEW:
        project_for(request.user, slug, Right.REVIEW)
    return project, ticket, sent


@extend_schema(request=requests.Tasks, responses={204: None})
@api_view(["POST"])
def change_leases(request: Request, slug: str, change: Callable[[Any, Sequence[UUID]], None]) -> Response:
    """Renews, releases or skips tasks that the caller holds.

    A lease lasts 20 minutes from its last renewal. A skipped task goes to other people, and for 8 hours
    it comes back to the caller only when nothing else is left.
    """
    project_for(request.user, slug, Right.LABEL)
    change(request.user.pk, requests.read(requests.Tasks, request.data)["tasks"])
    return Response(status=204)
