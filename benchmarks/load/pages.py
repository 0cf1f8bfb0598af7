"""How long each page takes to open, for an admin, who sees the most."""

import statistics
from typing import Any

from django.contrib import admin
from django.contrib.auth.models import User
from django.urls import URLPattern, URLResolver, get_resolver, reverse

from benchmarks.load.browser import Browser, Failed
from projects.models import Project
from quality.summaries import behind, refresh

OPENINGS = 3
# What opening a route with nothing but its address gives, if it is not a page.
NOT_A_PAGE = (": 302 ", ": 400 ", ": 404 ", ": 405 ")


def time_pages(project: Project, url: str) -> dict[str, Any]:
    for movie_id in behind(project):  # as a worker would have
        refresh(movie_id)
    user, _ = User.objects.get_or_create(username="admin", is_superuser=True, is_staff=True)
    browser, seconds, cpu_seconds = Browser(url, user), {}, {}
    for path in _paths(project):
        try:
            replies = [browser.ask(path) for _ in range(OPENINGS)]
        except Failed as error:
            if any(status in str(error) for status in NOT_A_PAGE):
                continue
            raise
        seconds[path] = round(statistics.median(reply.seconds for reply in replies), 3)
        cpu_seconds[path] = round(statistics.median(reply.cpu_s for reply in replies), 3)
    return {"slowest_page_s": max(seconds.values()), "page_s": seconds, "page_server_cpu_s": cpu_seconds}


def _paths(project: Project) -> list[str]:
    """Every page whose address names no more than a project, a movie or an annotator; and the admin."""
    movie = project.movies.earliest("pk")
    known = {
        "<slug:slug>": project.slug,
        "<int:movie_id>": movie.pk,
        "<int:user_id>": movie.submissions.earliest("pk").user_id,
    }
    paths = [reverse("admin:index"), f"/p/{project.slug}/browse/?label=1"]
    for route in _routes(get_resolver("frontend.urls").url_patterns):
        for name, value in known.items():
            route = route.replace(name, str(value))
        if "<" not in route and (route.endswith("/") or not route):
            paths.append(f"/{route}")
    for model in admin.site._registry:
        page = f"admin:{model._meta.app_label}_{model._meta.model_name}"
        paths.append(reverse(f"{page}_changelist"))
        if row := model._default_manager.first():
            paths.append(reverse(f"{page}_change", args=[row.pk]))
    return sorted(paths)


def _routes(patterns: list[URLPattern | URLResolver]) -> list[str]:
    return [
        f"{each.pattern}{rest}"
        for each in patterns
        for rest in (_routes(each.url_patterns) if isinstance(each, URLResolver) else [""])
    ]
