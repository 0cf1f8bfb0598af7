"""The buttons that put movies first, pause them, or give them to chosen people."""

from typing import Any

from django.contrib import messages
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.views.decorators.http import require_POST

from core.errors import BadInput
from frontend.views.quality.selection import posted_ids
from movies.models import Movie
from pipeline.steering import steer
from projects.access import Right, project_for

# Each button says what is to be so, and toggles nothing, so an old tab does what it shows.
BUTTONS: dict[str, tuple[dict[str, Any], str]] = {
    "first": ({"first": True}, "Put {} first."),
    "in_turn": ({"first": False}, "Put {} back in the usual order."),
    "pause": ({"paused": True}, "Paused {}. Tasks that people already have still count."),
    "resume": ({"paused": False}, "Resumed {}."),
    "give": ({}, "Gave {} to {}. Tasks that others already have still count."),
    "everyone": ({"given_to": None}, "Gave {} to everyone."),
}


def matching(movies: QuerySet[Movie], search: str) -> QuerySet[Movie]:
    return movies.filter(Q(name__icontains=search) | Q(group__icontains=search))


@require_POST
def steer_movies(request: HttpRequest, slug: str, movie_id: int | None = None) -> HttpResponse:
    project = project_for(request.user, slug, Right.MANAGE)
    if movie_id is not None:
        movies = project.movies.filter(pk=get_object_or_404(project.movies, pk=movie_id).pk)
    elif "all" in request.POST:
        movies = matching(project.movies.all(), request.POST["all"].replace("\0", ""))
    else:
        movies = project.movies.filter(pk__in=posted_ids(request, "movie"))
    people = [name.replace("\0", "") for name in request.POST.getlist("person")]
    try:
        if (button := request.POST.get("do", "")) not in BUTTONS:
            raise BadInput("Press one of the buttons.")
        changes, said = BUTTONS[button]
        if button == "give" and not people:
            raise BadInput("Tick at least one person, or choose “Give to everyone”.")
        if not (count := steer(project, movies, **(changes or {"given_to": people}))):
            raise BadInput("Tick at least one movie first.")
        which = "this movie" if movie_id else f"{count} movie{pluralize(count)}"
        messages.success(request, said.format(which, ", ".join(people)))
    except BadInput as error:
        messages.error(request, str(error))
    if movie_id:
        return redirect("movie", slug, movie_id)
    return redirect(reverse("project", args=[slug], query=request.GET))
