"""The page that asks what a release is to be published with."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET

from core.errors import BadInput
from projects.access import Right, project_for
from releases.models import Release
from releases.publication.download import download_publication
from releases.publication.terms import AUTHOR_HELP, LICENCES, LONGEST_LINE, read_terms


class PublicationForm(forms.Form):
    licence = forms.ChoiceField(
        choices=[("", "Choose one"), *((name, f"{name}: {gist}") for name, gist in LICENCES.items())],
        help_text="It must be one that the footage’s owners, and those in it, allow.",
    )
    author = forms.CharField(
        label="Authors, one on each line", widget=forms.Textarea({"rows": 3}), help_text=AUTHOR_HELP
    )
    title = forms.CharField(required=False, max_length=LONGEST_LINE)
    url = forms.CharField(
        label="Address", required=False, help_text="Where it will be published, such as its DOI’s link."
    )
    footage = forms.ChoiceField(
        required=False,
        choices=[("", "Clips without sound"), ("sound", "Clips with sound"), ("none", "None: labels only")],
        help_text="Voices and what they say can identify people.",
    )
    column = forms.MultipleChoiceField(
        label="Movie columns to include",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Tick only those that identify nobody.",
    )
    model_labels = forms.BooleanField(
        label="Add the model’s labels",
        required=False,
        help_text="In a file of their own. Their footage comes too, which nobody may have watched.",
    )
    names = forms.BooleanField(
        label="Name the individuals",
        required=False,
        help_text="Otherwise they go by number. Tick this only if their names identify nobody.",
    )

    def __init__(self, release: Release, **options: Any) -> None:
        from releases.dataset import open_dataset
        from releases.exports.tables import column_names

        super().__init__(initial={"title": release.project.name}, **options)
        with open_dataset(release.project, release) as dataset:
            column: Any = self.fields["column"]
            column.choices = [(name, name) for name in column_names(dataset.movies)]


@require_GET
def publish(request: HttpRequest, slug: str, name: str, download: bool = False) -> HttpResponseBase:
    project = project_for(request.user, slug, Right.RESEARCH)
    release = get_object_or_404(project.releases, name=name)
    try:
        form = PublicationForm(release, data=request.GET if download else None)
    except BadInput as error:
        messages.error(request, str(error))
        return redirect("release", slug, name)
    if form.is_valid():
        asked = dict(form.cleaned_data)
        footage, authors = asked.pop("footage"), asked.pop("author").splitlines()
        try:
            terms = read_terms(
                author=authors, labels_only=footage == "none", sound=footage == "sound", **asked
            )
            return download_publication(release, terms)
        except BadInput as error:
            messages.error(request, str(error))
    return render(request, "exports/publish.html", {"project": project, "release": release, "form": form})
