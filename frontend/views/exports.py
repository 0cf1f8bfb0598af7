from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_GET

from assistant.model_labels import accepted_labels
from core.errors import BadInput
from frontend.views.releases import VersionForm
from movies.models import Split
from pipeline.recount import unfinished_recounts
from projects.access import Right, project_for
from releases.exports.catalogue import FORMATS
from releases.exports.downloads import MOST_FRAMES, download, estimate_frames
from releases.held_back import unasked_labels
from releases.left_out import keyframe_counts
from releases.summary import split_row


class ExportForm(VersionForm):
    format = forms.ChoiceField(choices=[(name, name) for name in FORMATS])
    split = forms.ChoiceField(required=False, choices=[("", "All splits"), *Split.choices])
    frames = forms.BooleanField(
        label="Include the frames", required=False, help_text="You will see their size before downloading."
    )
    suffix = forms.ChoiceField(
        label="File type", required=False, choices=[("csv", "CSV"), ("parquet", "Parquet")]
    )
    model_labels = forms.BooleanField(
        label="Add the model’s labels",
        required=False,
        help_text="For training only, and marked. They are not ground truth.",
    )
    agreed = forms.BooleanField(required=False)


def export(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_for(request.user, slug, Right.RESEARCH)
    splits = [split_row(counts["split"], counts) for counts in keyframe_counts(project)]
    has_model = bool(accepted_labels(project)) or project.releases.filter(summary__has_key="model").exists()
    offered = {"corrected": has_model, "mot": not project.whole_scene, "cvat": not project.whole_scene}
    usual = "bouts" if project.whole_scene else "ava"
    context = {
        "project": project,
        "splits": splits,
        "anything_settled": any(counts["keyframes"] for counts in splits),
        "late_labels": unasked_labels(project),
        "recounting": unfinished_recounts(project).count(),
        "releases": project.releases.frozen().defer("summary")[:3],
        "has_model": has_model,
        "formats": [entry for name, entry in FORMATS.items() if offered.get(name, True)],
        "form": ExportForm(project, initial={"format": usual, **request.GET.dict()}),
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
        chosen = project, asked["release"], asked["format"], asked["split"] or None
        # The page hides the tick boxes for other formats, where they may still be ticked.
        with_frames = asked["frames"] and FORMATS[asked["format"]].is_bundle
        with_model = asked["model_labels"] and FORMATS[asked["format"]].offers_model_labels
        if with_frames and not asked["agreed"]:
            estimate = estimate_frames(*chosen, with_model)
            context = {"project": project, "estimate": estimate, "most": MOST_FRAMES, **asked}
            return render(request, "exports/frames.html", context)
        suffix = (asked["suffix"] or "csv") if FORMATS[asked["format"]].is_results else "zip"
        return download(*chosen, with_frames, suffix, with_model, request.user.is_superuser)
    except BadInput as error:
        messages.error(request, str(error))
        return redirect(reverse("export", args=[slug], query=request.GET))
