"""The list of projects, a project's own page and what its buttons do, and its workspace."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, OuterRef, QuerySet, Subquery
from django.db.models.expressions import Combinable
from django.db.models.functions import Coalesce
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import ensure_csrf_cookie
from django.views.decorators.http import require_POST

from annotation.models import Rank
from annotation.queue.selection import outside
from annotation.steering import steering_of
from annotation.team import labellers, needs_reviewer, people_needed
from assistant.questions import is_asking
from assistant.report import standing
from core.errors import BadInput
from detection.known_subjects import classes_of, other_meaning
from detection.proposals import proposer_name
from formats.video_ids import VIDEO_SUFFIX
from frontend.views.steering import matching
from movies.models import Keyframe, Movie, Split
from pipeline.ingest import uploads
from pipeline.ingest.intake import add_sample
from pipeline.ingest.progress import ACTIVE, STOPPED, jobs_of, progress_of, stopped_by_project
from pipeline.project_settings import vocabulary_in_use
from pipeline.recount import recount_movie
from projects.access import Right, project_for, rights_in, visible_projects
from projects.models import Project
from quality.totals import labelling_progress, summarised_counts
from timeline.lane_views import SEES_LABELS
from training.proposer.teaching import teaching_of

MOVIES_PER_PAGE = 20
POSTER_MS = 5000


@never_cache
def home(request: HttpRequest) -> HttpResponse:
    projects = visible_projects(request.user).annotate(movie_count=Count("movies")).order_by("name")
    if len(projects) == 1 and not request.user.is_superuser:
        return redirect("project", projects[0].slug)
    visible = visible_projects(request.user)
    progress, stopped = labelling_progress(visible), stopped_by_project(visible)
    rows = [(project, progress[project.pk], stopped.get(project.pk)) for project in projects]
    return render(request, "home.html", {"projects": rows})


@never_cache
def overview(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_for(request.user, slug, Right.VIEW)
    rights = rights_in(request.user, project)
    jobs = jobs_of(project.movies.all())
    active = set(jobs.filter(state__in=ACTIVE).values_list("kind", flat=True).distinct())
    stopped = jobs.filter(state__in=STOPPED).values("subject")
    movies: QuerySet[Movie] = project.movies.order_by("-pk").annotate(
        # A film often opens on black.
        poster_ms=Coalesce(_first_still(OuterRef("cut_from_ms") + POSTER_MS), _first_still(0)),
    )
    if search := request.GET.get("q", "").replace("\0", "").strip():
        movies = matching(movies, search)
    if "stopped" in request.GET:
        movies = movies.filter(pk__in=stopped)
    page = Paginator(movies, MOVIES_PER_PAGE).get_page(request.GET.get("page"))
    steering = steering_of(project)
    labels_only = Right.LABEL in rights and Right.MANAGE not in rights
    closed = steering.closed_to(request.user.pk or 0) if labels_only else steering.paused
    queued = outside(closed, project.rounds.filter(rank__lte=Rank.BOXES))
    context = {
        "project": project,
        "closed": closed,
        "rights": {right.name.lower() for right in rights},
        "reads": bool(rights & SEES_LABELS),
        "counts": summarised_counts(project),
        "page": page,
        "search": search,
        "rows": progress_of(list(page)),
        "stopped": stopped.distinct().count(),
        "preparing": bool(active - {recount_movie.name}),
        "recounting": recount_movie.name in active,
        "work_waiting": queued.exists() or is_asking(project, closed),
        "to_review": Right.REVIEW in rights and project.rounds.filter(needs_reviewer(project)).count(),
        "team": labellers(project),
        "needed": people_needed(project),
    }
    if teaching := teaching_of(project):
        known = classes_of(proposer_name(project), project.subject) or ()
        context |= {"teaching": teaching, "other_meaning": other_meaning(project.subject, known)}
    if project.assisted and rights & {Right.REVIEW, Right.RESEARCH}:
        by_model = project.movies.filter(split=Split.TRAIN, model_labels__isnull=False)
        context |= {"assistant": standing(project), "by_model": set(by_model.values_list("pk", flat=True))}
    if Right.MANAGE in rights:
        context |= _for_admins(request, project)
    return render(request, "project/overview.html", context)


def _first_still(from_ms: Combinable | int) -> Subquery:
    shown = Keyframe.objects.filter(movie=OuterRef("pk"), status=Keyframe.Status.OPEN, has_still=True)
    return Subquery(shown.filter(time_ms__gte=from_ms).order_by("time_ms").values("time_ms")[:1])


def _for_admins(request: HttpRequest, project: Project) -> dict[str, Any]:
    uploads.discard_abandoned()
    return {
        "unfinished": project.uploads.filter(user=request.user.pk, movie=None).order_by("changed"),
        "most_gigabytes": uploads.MOST_BYTES // uploads.GB,
        "video_suffix": VIDEO_SUFFIX.pattern.removesuffix(r"\Z"),  # which JavaScript lacks
        "splits": Split.choices,
        "replaceable": (unused := not vocabulary_in_use(project)),
        "may_drop_boxes": unused and not project.whole_scene and not project.submissions.exists(),
    }


@require_POST
def sample(request: HttpRequest, slug: str) -> HttpResponse:
    try:
        movie = add_sample(project_for(request.user, slug, Right.MANAGE))
    except BadInput as error:
        messages.warning(request, str(error))
        return redirect("project", slug)
    return redirect("movie", slug, movie.pk)


@ensure_csrf_cookie
def workspace(request: HttpRequest, slug: str, review: bool = False) -> HttpResponse:
    project = project_for(request.user, slug, Right.REVIEW if review else Right.LABEL)
    movie = None
    if wanted := request.GET.get("movie"):
        try:
            movie = project.movies.get(pk=wanted)
        except (Movie.DoesNotExist, ValueError):
            raise Http404("This project has no such movie. It may have been deleted.") from None
    watches = project.assisted and Right.MANAGE in rights_in(request.user, project)
    context = {"project": project, "review": review, "movie": movie, "watches_assistant": watches}
    return render(request, "workspace.html", context)
