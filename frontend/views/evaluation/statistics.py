from operator import attrgetter
from typing import TYPE_CHECKING, Any

from django import forms
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.http import urlencode

from core.subjects import noun_for
from evaluation.models import Statistics
from evaluation.plain_text import FEWEST_OCCURRENCES
from evaluation.stored_statistics import has_changed, statistics_of
from frontend.chart_pictures import chart_response
from frontend.views.evaluation.figures import Figure, Figures, makers
from frontend.views.releases import VersionForm
from frontend.views.results.access import results_project
from movies.models import Split
from projects.access import Right, rights_in
from projects.models import Project

if TYPE_CHECKING:
    from frontend.views.results.choice import Choice


class PartForm(VersionForm):
    split = forms.ChoiceField(required=False, choices=[("", "All splits"), *Split.choices])
    label = forms.IntegerField(required=False)


def page(request: HttpRequest, slug: str) -> HttpResponse:
    project, form = _asked(request, slug)
    release, split, label = (form.cleaned_data[name] for name in ("release", "split", "label"))
    asked_at = timezone.now()
    statistics, job = statistics_of(project, release, split, again=request.method == "POST")
    if request.method == "POST":
        return redirect(request.get_full_path())
    figures = statistics.figures
    context = {
        "project": project,
        "form": form,
        "statistics": statistics,
        "job": job,
        "working": job and job.state in ("queued", "running"),
        "may_be_old": job or (not release and statistics.computed and statistics.computed < asked_at),
        "changed": figures and has_changed(statistics),
        "figures": figures,
        "label": label,
        "fewest": FEWEST_OCCURRENCES,
        "query": urlencode(
            {"release": release or "", "split": split, "label": "" if label is None else label}
        ),
    }
    if figures:
        sheets = makers(label, noun_for(project.subject))
        context["sheets"] = {name: make(figures).sheet for name, make in sheets.items()}
        context |= _results(request, statistics)
    return render(request, "evaluation/statistics.html", context)


def _results(request: HttpRequest, statistics: Statistics) -> dict[str, Any]:
    from frontend.views.results.sections import sections

    choice = _choice(request, statistics)
    movies = [movie for movie in choice.results.manifest.movies if statistics.split in ("", movie.split)]
    return {
        "choice": choice,
        "results": sections(choice),
        "movies": sorted(movies, key=attrgetter("name")),
    }


def _choice(request: HttpRequest, statistics: Statistics) -> "Choice":
    from evaluation.results import Results
    from frontend.views.results.choice import Choice, without_columns

    project, results = statistics.project, Results.unpacked(bytes(statistics.results or b""))
    blind = Right.RESEARCH not in rights_in(request.user, project)
    return Choice(project, without_columns(results) if blind else results, request.GET)


def download(request: HttpRequest, slug: str, name: str) -> HttpResponseBase:
    from frontend.views.results import tables

    project, form = _asked(request, slug)
    statistics, _ = statistics_of(project, form.cleaned_data["release"], form.cleaned_data["split"])
    if name in tables.TABLES and statistics.figures:
        return tables.download(_choice(request, statistics), name)
    figure = _figure(project, statistics.figures, name, form)
    return (figure.whole or figure.sheet).download(slug)


def chart(request: HttpRequest, slug: str, name: str) -> HttpResponse:
    """Of what the page has just stored."""
    project, form = _asked(request, slug)
    part = {name: form.cleaned_data[name] for name in ("release", "split")}
    stored = get_object_or_404(project.statistics.defer("results"), **part)
    return chart_response(_figure(project, stored.figures, name, form).chart)


def _asked(request: HttpRequest, slug: str) -> tuple[Project, PartForm]:
    project = results_project(request, slug)
    form = PartForm(project, data=request.GET)
    if not form.is_valid():
        raise Http404("There is no such release, split or class.")
    return project, form


def _figure(project: Project, figures: Figures | None, name: str, form: PartForm) -> Figure:
    make = makers(form.cleaned_data["label"], noun_for(project.subject)).get(name)
    if figures is None or make is None:
        raise Http404("There is no such table, or it has not been computed yet.")
    return make(figures)
