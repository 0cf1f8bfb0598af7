from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from core.errors import BadInput
from core.subjects import noun_for
from detection.models import Box
from formats.meanings import MOST_LISTED, NOTHING, UNSURE, Kind
from movies.models import Keyframe, Split
from projects.access import Right, project_for
from projects.models import Project
from releases.imports.report import Report
from releases.imports.tasks import (
    MOST_UPLOAD_MEGABYTES,
    TOO_LARGE,
    confirm_import,
    correct_import,
    discard_import,
    imports_with_state,
    start_import,
)
from releases.models import Import

PAGE_SIZE = 20
MOST_OPTIONS = 20_000  # in the lists of one table
MOST_UNFOLDED = 12
# A table's title, and the heading of its first column.
TITLES = {
    Kind.VIDEO: ("Movies", "Video id"),
    Kind.COLUMN: ("Columns", "Column"),
    Kind.CLASS: ("Classes", "Class"),
    Kind.ATTRIBUTE: ("Attributes", "Attribute"),
    Kind.TIER: ("Tiers", "Tier"),
    Kind.INDIVIDUAL: ("Individuals", "Individual"),
    Kind.ACTION: ("Actions", "Action"),
    Kind.SETTING: ("Settings", "Setting"),
}
# What a setting is, and what an option means where its name alone does not say.
HINTS = {
    "coordinates": "Fractions run from 0 to 1.",
    "first-column": "An index only numbers the rows, as pandas does.",
    "first-frame": "The number that the files give a movie's first frame.",
    "frames-a-second": "The rate of the video whose frames the table counts.",
    "interval": "Seconds between keyframes, from 0.1 to 10. Shorter keeps more bouts, and takes more stills.",
    "least-score": "Boxes and labels that score less are left out.",
    "modifiers": "As labels, each modifier is a label of its own beside its behaviour.",
    "picture-size": "What the boxes were drawn on, as width x height.",
    "project": "Whole scene drops the proposer's boxes, and cuts the videos again.",
    "rater": "Whose labels to take where several labelled a movie. All takes every label that any gave.",
    "vocabulary": "Same: a label that an import lacks did not occur there. Separate: nobody looked for it.",
    "scores": "Percent are divided by 100. Unscaled scores are compared with least-score as they are.",
    "stills-a-second": "The rate at which the stills were cut.",
    "x-y": "Whether x and y are a box's top left corner or its centre.",
}
OPTION_TEXTS = {
    Kind.COLUMN: {"x1": "x1 (left)", "y1": "y1 (top)", "x2": "x2 (right)", "y2": "y2 (bottom)"},
    Kind.TIER: {
        "labels": "its values are labels",
        "one-label": "its name is the label",
        "individual": "its name is an individual, and its values are labels",
    },
}


class FilesInput(forms.FileInput):
    allow_multiple_selected = True


class ChoicesForm(forms.ModelForm):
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
        fields = ["proposals", "split", "replace"]


class ImportForm(ChoicesForm):
    files = forms.Field(  # type: ignore[assignment]
        widget=FilesInput({"data-most-bytes": MOST_UPLOAD_MEGABYTES * 2**20, "data-too-large": TOO_LARGE}),
        help_text=f"Add a label map if the ids are your own. Up to {MOST_UPLOAD_MEGABYTES:,} MB.",
    )
    movie = forms.ChoiceField(
        required=False, help_text="Only if the files are for one movie, and do not name it."
    )

    class Meta(ChoicesForm.Meta):
        fields = ["files", "proposals", "split", "movie", "replace"]

    def __init__(self, project: Project, data: Any, files: Any) -> None:
        super().__init__(data, files, initial={"proposals": 0})
        names = project.movies.order_by("name").values_list("name", "name")
        self.fields["movie"].choices = [("", "As the files say"), *names]  # type: ignore[attr-defined]


def imports(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_for(request.user, slug, Right.MANAGE)
    form = ImportForm(project, request.POST or None, request.FILES or None)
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
            if changes := _changes(request, upload):
                correct_import(upload, **changes)
                if "correct" not in request.POST:
                    messages.info(request, "The choices differed from the preview, so here is a new one.")
            elif "correct" in request.POST:
                correct_import(upload)
            else:
                confirm_import(upload)
        except BadInput as error:
            messages.error(request, str(error))
        return redirect("import", slug, import_id)
    report = upload.report and Report(**upload.report)
    context = {"project": project, "upload": upload, "report": report}
    if upload.state in ("previewed", "failed"):
        context |= {
            "form": ChoicesForm(instance=upload, initial={"proposals": int(upload.proposals)}),
            "tables": list(filter(None, (_table(project, upload, kind) for kind in Kind))),
            "samples": _samples(project, report) if report else [],
        }
    return render(request, "imports/import.html", context)


def _changes(request: HttpRequest, upload: Import) -> dict[str, Any]:
    """Where the page differs from the preview: the user changed it, or it is from an earlier one."""
    corrections: dict[str, dict[str, str]] = {}
    for part in upload.understood:
        taken = request.POST.get(_field_name(part), part["taken"]).replace("\0", "")[:255]
        if taken != part["taken"]:
            corrections.setdefault(part["kind"], {})[part["name"]] = taken
    form = ChoicesForm(request.POST)
    chosen = form.cleaned_data if form.is_valid() else {}
    changes = {name: value for name, value in chosen.items() if value != getattr(upload, name)}
    return changes | ({"corrections": corrections} if corrections else {})


def _field_name(part: dict[str, Any]) -> str:
    return f"{part['kind']}:{part['name']}"


def _table(project: Project, upload: Import, kind: Kind) -> dict[str, Any] | None:
    parts = [part for part in upload.understood if part["kind"] == kind]
    if not parts:
        return None
    listed: Any = {Kind.VIDEO: project.movies, Kind.ACTION: project.labels}.get(kind)
    names = list(listed.order_by("name").values_list("name", flat=True)) if listed else None
    shown = parts[: max(MOST_OPTIONS // len(names), 1)] if names else parts
    needs_a_look = any(part["near"] or part["taken"] in (UNSURE, NOTHING) for part in shown)
    hints = HINTS if kind == Kind.SETTING else {}
    many = noun_for(project.subject).many
    texts = (
        {"people": many, "action": f"{many} doing this"} if kind == Kind.CLASS else OPTION_TEXTS.get(kind, {})
    )
    rows = [
        part
        | {
            "field": _field_name(part),
            "choices": _choices(part, names, texts),
            "hint": hints.get(part["name"]),
        }
        for part in shown
    ]
    return {
        "title": TITLES[kind][0],
        "heading": TITLES[kind][1],
        "rows": rows,
        "is_partial": len(shown) < len(parts) or len(parts) == MOST_LISTED,
        "is_open": needs_a_look or len(shown) <= MOST_UNFOLDED,
    }


def _choices(part: dict[str, Any], names: list[str] | None, texts: dict[str, str]) -> list[tuple[str, str]]:
    """`names` are the project's movies or actions, if the part is one. With no choices it is typed in."""
    if names is None and not part["options"]:
        return []
    if names is None:
        choices = {option: texts.get(option, option.replace("-", " ")) for option in part["options"]}
    else:
        offered = part["taken"], part["default"] or part["name"]
        choices = {name: f"{name} (new)" for name in offered if name not in names}
        choices |= {name: name for name in (*part["near"], *names)}
    choices.pop(NOTHING, None)
    choices.pop(UNSURE, None)
    unsure = [(UNSURE, "Choose…")] if part["taken"] == UNSURE else []
    return [*unsure, *choices.items(), (NOTHING, "Leave it out")]


def _samples(project: Project, report: Report) -> list[dict[str, Any]]:
    """Less those that have been flagged or deleted since the preview."""
    viewable = Keyframe.objects.filter(movie__project=project, has_still=True, status=Keyframe.Status.OPEN)
    return [
        {
            "keyframe": keyframe,
            "people": [
                (Box(x1=x1, y1=y1, x2=x2, y2=y2), labels)
                for (x1, y1, x2, y2), labels in zip(sample["boxes"], sample["labels"], strict=True)
            ],
        }
        for sample in report.samples
        for keyframe in viewable.filter(movie__name=sample["movie"], time_ms=sample["time_ms"])
    ]
