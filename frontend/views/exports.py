from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET

from formats.errors import BadInput
from movies.models import Split
from projects.access import Right, project_for
from projects.models import Project
from releases.exporting.catalogue import FORMATS
from releases.exporting.downloads import download
from releases.left_out import keyframe_counts
from releases.summary import reasons


class ExportForm(forms.Form):
    format = forms.ChoiceField(choices=[(name, name) for name in FORMATS])
    release = forms.ModelChoiceField(
        None, label="Version", required=False, empty_label="The project as it stands", to_field_name="name"
    )
    split = forms.ChoiceField(required=False, choices=[("", "All splits"), *Split.choices])

    def __init__(self, project: Project, **options: dict) -> None:
        super().__init__(**options)  # type: ignore[arg-type]
        self.fields["release"].queryset = project.releases.frozen().defer("summary")  # type: ignore[attr-defined]


def export(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_for(request.user, slug, Right.RESEARCH)
    splits = [
        {
            **counts,
            "split": Split(counts["split"]).label,
            "left_out": sum(counts["left_out"].values()),
            "reasons": reasons(counts["left_out"]),
        }
        for counts in keyframe_counts(project)
    ]
    context = {
        "project": project,
        "splits": splits,
        "anything_settled": any(counts["keyframes"] for counts in splits),
        "formats": FORMATS.values(),
        "form": ExportForm(project, initial=request.GET.dict()),
    }
    return render(request, "exports/export.html", context)


@require_GET
def export_download(request: HttpRequest, slug: str) -> HttpResponseBase:
    project = project_for(request.user, slug, Right.RESEARCH)
    form = ExportForm(project, data=request.GET)
    try:
        if not form.is_valid():
            raise BadInput(f"Choose the {' and '.join(form.errors)} from the list.")
        asked = form.cleaned_data
        return download(project, asked["release"], asked["format"], asked["split"] or None)
    except BadInput as error:
        messages.error(request, str(error))
        return redirect("export", slug)
