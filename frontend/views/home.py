from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from projects.access import visible_projects


def home(request: HttpRequest) -> HttpResponse:
    projects = visible_projects(request.user).annotate(movie_count=Count("movies")).order_by("name")
    if len(projects) == 1 and not request.user.is_superuser:
        return redirect("project", projects[0].slug)
    return render(request, "home.html", {"projects": projects})
