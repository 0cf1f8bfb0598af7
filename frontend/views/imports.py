from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from formats.errors import BadInput
from movies.models import Split
from projects.access import Right, project_for
from releases.importing.models import Import
from releases.importing.report import Report
from releases.importing.tasks import (
    MOST_UPLOAD_MEGABYTES,
    TOO_LARGE,
    confirm_import,
    discard_import,
    imports_with_state,
    start_import,
)

PAGE_SIZE = 20


class FilesInput(forms.FileInput):
    allow_multiple_selected = True


class ImportForm(forms.ModelForm):
    files = forms.Field(  # type: ignore[assignment]
        widget=FilesInput({"data-most-bytes": MOST_UPLOAD_MEGABYTES * 2**20, "data-too-large": TOO_LARGE}),
        help_text=f"Add a label map if the ids are your own. Up to {MOST_UPLOAD_MEGABYTES:,} MB.",
    )
    proposals = forms.TypedChoiceField(
        label="The labels are",
        choices=[(0, "Ground truth: they count at once"), (1, "Proposals: annotators verify each one")],
        coerce=int,
        widget=forms.RadioSelect,
    )
    split = forms.ChoiceField(
        choices=[("", "Automatic"), *Split.choices],
        required=False,
        help_text="Automatic: movies keep their split, names like val.csv give it, and the rest is training.",
    )

    class Meta:
        model = Import
        fields = ["files", "proposals", "split", "movie", "replace"]


def imports(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_for(request.user, slug, Right.MANAGE)
    form = ImportForm(request.POST or None, request.FILES or None, initial={"proposals": 0})
    if form.is_valid():
        try:
            return redirect("import", slug, start_import(project, **form.cleaned_data).pk)
        except BadInput as error:
            form.add_error("files", str(error))
    page = Paginator(imports_with_state(project), PAGE_SIZE).get_page(request.GET.get("page"))
    return render(request, "imports/imports.html", {"project": project, "form": form, "page": page})


def one_import(request: HttpRequest, slug: str, import_id: int) -> HttpResponse:
    project = project_for(request.user, slug, Right.MANAGE)
    if "discard" in request.POST and not project.imports.filter(pk=import_id).exists():
        return redirect("imports", slug)  # a second click
    upload = get_object_or_404(imports_with_state(project), pk=import_id)
    if request.method == "POST":
        try:
            if "discard" in request.POST:
                discard_import(upload)
                return redirect("imports", slug)
            confirm_import(upload)
        except BadInput as error:
            messages.error(request, str(error))
        return redirect("import", slug, import_id)
    report = upload.report and Report(**upload.report)
    return render(request, "imports/import.html", {"project": project, "upload": upload, "report": report})
