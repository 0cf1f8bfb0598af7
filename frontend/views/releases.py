from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from core.errors import BadInput
from pipeline.recount import refuse_long_recount
from projects.access import Right, project_for
from projects.individuals import name_of
from projects.models import Project
from releases.models import Release
from releases.summary import split_rows
from releases.tasks import releases_with_state, start_release

PAGE_SIZE = 25
MOST_CHANGES = 200


class VersionForm(forms.Form):
    """Asks for a frozen release by name, or for None: the project as it stands."""

    release: forms.Field = forms.ModelChoiceField(
        None, required=False, empty_label="The project as it stands", to_field_name="name"
    )

    def __init__(self, project: Project, release_label: str = "Version", **options: Any) -> None:
        super().__init__(**options)
        release: Any = self.fields["release"]
        release.queryset, release.label = project.releases.frozen().defer("summary"), release_label


class ReleaseForm(forms.ModelForm):
    class Meta:
        model = Release
        fields = ["name", "notes", "min_examples"]
        widgets = {"notes": forms.Textarea({"rows": 4})}


def releases(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_for(request.user, slug, Right.RESEARCH)
    form = ReleaseForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            return redirect("release", slug, start_release(project, **form.cleaned_data).name)
        except BadInput as error:
            form.add_error("name", str(error))
    page = Paginator(releases_with_state(project), PAGE_SIZE).get_page(request.GET.get("page"))
    for entry in page:
        entry.labels = sum(counts["labels"] for counts in entry.summary.get("splits", {}).values())
    freezing = any(entry.state == "freezing" for entry in page)
    context = {"project": project, "form": form, "page": page, "freezing": freezing}
    return render(request, "exports/releases.html", context)


def release(request: HttpRequest, slug: str, name: str) -> HttpResponse:
    project = project_for(request.user, slug, Right.RESEARCH)
    found = get_object_or_404(releases_with_state(project), name=name)
    context = {"project": project, "release": found}
    if found.frozen:
        classes = found.summary["classes"]
        context |= {
            "splits": split_rows(found.summary),
            "classes": [entry for entry in classes if any(entry["examples"].values())],
            "scored": sum(entry["benchmark"] for entry in classes),
            "form": VersionForm(project, "Compare with"),
        }
    return render(request, "exports/release.html", context)


def comparison(request: HttpRequest, slug: str, name: str) -> HttpResponse:
    from releases.comparison import compare, span

    project = project_for(request.user, slug, Right.RESEARCH)
    form = VersionForm(project, data=request.GET)
    if not form.is_valid():
        raise Http404("There is no such release.")
    earlier, later = get_object_or_404(project.releases.frozen(), name=name), form.cleaned_data["release"]
    if later and later.frozen < earlier.frozen:
        earlier, later = later, earlier
    try:
        if later is None:
            refuse_long_recount(project)
        found = compare(project, earlier, later)
    except BadInput as error:
        messages.error(request, str(error))
        return redirect("release", slug, name)
    totals = ("keyframes", "labels") if project.whole_scene else ("keyframes", "boxes", "labels")
    context: dict[str, Any] = {
        "project": project,
        "earlier": earlier,
        "later": later,
        "totals": [{"name": name.capitalize(), **found[name]} for name in totals],
        **found,
        "places": [
            place | {"span": span(place), "individual": name_of(project, place["person_id"])}
            for place in found["places"][:MOST_CHANGES]
        ],
    }
    for kind in ("changes", "movies", "places"):
        context |= {kind: context[kind][:MOST_CHANGES], f"more_{kind}": len(found[kind][MOST_CHANGES:])}
    return render(request, "exports/comparison.html", context)
