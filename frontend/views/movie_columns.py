"""A table of movies and the user's own columns, to fill in here or in a spreadsheet."""

import json
from pathlib import Path
from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import BadRequest
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from core.errors import BadInput
from movies import columns, lists
from movies.storage.scratch import scratch_folder
from pipeline.movie_columns import rename_column, set_columns
from projects.access import Right, project_for
from projects.models import Project
from releases.exports.downloads import attachment
from releases.summary import counted

MOVIES_PER_PAGE = 50
TOO_LARGE = f"A list of movies may be at most {lists.MOST_MEGABYTES} MB."


class ListForm(forms.Form):
    file = forms.FileField(
        label="A CSV file",
        widget=forms.FileInput(
            {"data-most-bytes": lists.MOST_MEGABYTES * 2**20, "data-too-large": TOO_LARGE}
        ),
    )


def table(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_for(request.user, slug, Right.MANAGE)
    movies = project.movies.order_by("name")
    if one := request.GET.get("movie", ""):
        movies = movies.filter(pk=int(one) if one.isdecimal() and len(one) < 19 else 0)
    refusal = ""
    if request.method == "POST":
        try:
            messages.success(request, _act(request, project))
        except BadInput as error:
            refusal = str(error)
        else:
            return redirect(reverse("movie", args=[slug, one]) if one and movies else request.get_full_path())
    page = Paginator(movies, MOVIES_PER_PAGE).get_page(request.GET.get("page"))
    names = columns.column_names(project)
    shown = {str(movie.pk): movie.columns or {} for movie in page}
    context = {"project": project, "page": page, "one": one, "refusal": refusal, "upload": ListForm()}
    typed: Any = {}
    if refusal and "shown" in request.POST:  # what was typed stays, to be put right
        typed, (names, shown) = request.POST, _shown(request)
    rows = [
        (
            movie,
            [
                typed.get(f"{movie.pk}-{at}", shown[str(movie.pk)].get(name, ""))
                for at, name in enumerate([*names, ""])
            ],
        )
        for movie in page
        if str(movie.pk) in shown
    ]
    context |= {
        "names": names,
        "new_name": typed.get("new", ""),
        "rows": rows,
        "shown": json.dumps([names, shown]),
        "longest_name": columns.LONGEST_NAME,
        "longest_value": columns.LONGEST_VALUE,
    }
    return render(request, "project/columns.html", context)


def download(request: HttpRequest, slug: str) -> StreamingHttpResponse:
    chunks = lists.write_list(project_for(request.user, slug, Right.MANAGE))
    headers = attachment(f"{slug}-movies.csv")
    return StreamingHttpResponse(chunks, content_type="text/csv; charset=utf-8", headers=headers)


def _act(request: HttpRequest, project: Project) -> str:
    """Does what the form that was sent asks, and says so."""
    if "column" in request.POST:
        old, new = request.POST["column"], None if "remove" in request.POST else request.POST.get("name", "")
        rename_column(project, old, new)
        return f"Removed “{old}”." if new is None else f"Renamed “{old}” to “{columns.stored_name(new)}”."
    changes, notes = (_typed(request), []) if "shown" in request.POST else _uploaded(request, project)
    changed = set_columns(project, changes)
    notes += columns.renaming_notes(name for cells in changes.values() for name in cells)
    return " ".join([f"Changed {counted(changed, 'movie')}." if changed else "Nothing had changed.", *notes])


def _shown(request: HttpRequest) -> tuple[list[str], dict[str, dict[str, str]]]:
    """The columns and the values that the page had when it was opened."""
    try:
        names, cells = json.loads(request.POST["shown"])
        return list(map(str, names)), {str(int(pk)): dict(own) for pk, own in cells.items()}
    except (ValueError, TypeError, AttributeError) as error:
        raise BadRequest from error


def _typed(request: HttpRequest) -> dict[int, dict[str, str]]:
    """Only the cells that were edited, so that an old tab undoes nobody's change."""
    names, shown = _shown(request)
    new_name = request.POST.get("new", "").strip()
    changes: dict[int, dict[str, str]] = {}
    for pk, before in shown.items():
        for at, name in enumerate([*names, None]):
            was = before.get(name, "") if name else ""
            if (value := request.POST.get(f"{pk}-{at}", was)) != was:
                if not (name or new_name):
                    raise BadInput("Give the new column a name, at its top.")
                changes.setdefault(int(pk), {})[name or new_name] = value
    if new_name and not any(new_name in cells for cells in changes.values()):
        raise BadInput(f"Fill in “{new_name}” for at least one movie, or clear its name.")
    return changes


def _uploaded(request: HttpRequest, project: Project) -> tuple[dict[int, dict[str, str]], list[str]]:
    form = ListForm(request.POST, request.FILES)
    if not form.is_valid():
        raise BadInput("Choose a CSV file that is not empty.")
    if form.cleaned_data["file"].size > lists.MOST_MEGABYTES * 2**20:
        raise BadInput(TOO_LARGE)
    with scratch_folder() as folder:
        path = Path(folder, "The file")
        path.write_bytes(form.cleaned_data["file"].read())
        rows = lists.read_list(path)
    if not rows[0].cells:
        raise BadInput(
            "The file has no column of your own, beside those for the movie, split, group and window."
        )
    placed = any(row.split or row.group or row.window for row in rows)
    return lists.cells_by_movie(project, rows), [lists.PLACED_ALREADY] if placed else []
