"""What each split holds, and moving movies between them."""

from collections import Counter

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from core.errors import BadInput
from movies.models import Movie, Split
from movies.splits import seeded_splits
from pipeline.recount import assign_splits
from projects.access import Right, project_for
from projects.fingerprints import fingerprint, has_changed
from projects.models import Project, lock_project
from quality.totals import split_counts

MOVIES_PER_PAGE = 100
CHANGED = "The movies or their splits changed after you opened the page, so nothing was moved. Look again."


class SeedForm(forms.Form):
    seed = forms.IntegerField(min_value=0, help_text="The same seed and movies always give the same splits.")


def splits(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_for(request.user, slug, Right.MANAGE if request.method == "POST" else Right.RESEARCH)
    if request.method == "POST":
        return _move(request, project)
    movies = _movies(project)
    form = SeedForm(request.GET if "seed" in request.GET else None, initial={"seed": 0})
    plan = seeded_splits(movies, form.cleaned_data["seed"]) if form.is_valid() else {}
    planned, counts = Counter(plan.values()), split_counts(project)
    totals = [
        counts[split]
        | {
            "split": split,
            "movies": sum(movie.split == split for movie in movies),
            "length": sum(movie.duration_ms or 0 for movie in movies if movie.split == split),
            "planned": planned[split],
        }
        for split in Split
    ]
    rows = [(movie, plan.get(movie.pk)) for movie in movies]
    context = {
        "project": project,
        "totals": totals,
        "form": form,
        "previewing": bool(plan),
        "page": Paginator(rows, MOVIES_PER_PAGE).get_page(request.GET.get("page")),
        "seen": fingerprint(_shown(movies)),
    }
    return render(request, "project/splits.html", context)


def _movies(project: Project) -> list[Movie]:
    return list(project.movies.defer("columns").order_by("group", "name"))


def _shown(movies: list[Movie]) -> list[tuple[object, ...]]:
    return [(movie.pk, movie.name, movie.group, movie.split, movie.has_suggestions) for movie in movies]


def _move(request: HttpRequest, project: Project) -> HttpResponse:
    try:
        with transaction.atomic():
            lock_project(project.pk)
            wanted = _wanted(request, _movies(project))
            moved = assign_splits(project, wanted)
    except BadInput as error:
        messages.error(request, str(error))
    else:
        say_moved(request, moved, set(wanted))
    return redirect(request.path if "seed" in request.POST else request.get_full_path())


def _wanted(request: HttpRequest, movies: list[Movie]) -> dict[int, Split]:
    if has_changed(request, _shown(movies)):
        raise BadInput(CHANGED)
    if (form := SeedForm(request.POST)).is_valid():
        return seeded_splits(movies, form.cleaned_data["seed"])
    ticked, split = set(request.POST.getlist("movie")), request.POST.get("split", "")
    chosen = [movie.pk for movie in movies if str(movie.pk) in ticked]
    if not chosen or split not in Split.values:
        raise BadInput("Tick the movies to move, then choose their split.")
    return dict.fromkeys(chosen, Split(split))


def say_moved(request: HttpRequest, moved: set[int], chosen: set[int]) -> None:
    along = len(moved - chosen)
    also = f", {along} of them to stay with their group" if along else ""
    messages.info(request, f"Movies moved to another split: {len(moved)}{also}.")
