"""What annotators saw that the vocabulary lacks, and adding a label for it."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize

from annotation.models import Summary
from core.errors import BadInput
from detection.models import Box
from frontend.cards import Card, cards_for
from frontend.views.quality.dashboard import freshness
from frontend.views.quality.selection import PAGE
from frontend.views.quality.sheets import Column, Sheet, ratio
from movies.models import Keyframe, Movie
from pipeline import project_settings
from pipeline.models import Absence, HandledNote
from pipeline.recount import ask_again
from projects.access import Right, project_for
from projects.models import Label, LabelGroup, Project
from projects.vocabulary import NewLabel
from quality.browser import labelled_counts
from quality.measures import ALL
from quality.movie_counts import note_words
from quality.summaries import catch_up, total
from releases.held_back import declared_absent, unasked_labels


@dataclass
class Note:
    """Everything marked “other action” with the same words."""

    answers: int = 0
    movies: set[int] = field(default_factory=set)
    # One for each tracklet.
    boxes: list[int] = field(default_factory=list)


def notes(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_for(request.user, slug, Right.REVIEW)
    context, written = freshness(project), _notes(project)
    labels = _handlers(project)
    if (text := request.GET.get("note")) is not None:
        note = written.get(text, Note())
        page = Paginator(note.boxes, PAGE).get_page(request.GET.get("page"))
        context |= {"text": text, "note": note, "page": page, "cards": _cards(list(page))}
        return render(request, "quality/note.html", context | {"label": labels.get(text)})

    listing = Paginator(list(written.items()), PAGE).get_page(request.GET.get("page"))
    cards = _cards([note.boxes[0] for _, note in listing])
    others, known = sum(note.answers for note in written.values()), total(project, "proposals")[ALL]["labels"]
    coverage = ratio(known, known + others)
    context |= {
        "page": listing,
        "rows": [(text, note, cards.get(note.boxes[0]), labels.get(text)) for text, note in listing],
        "known": known,
        "others": others,
        # Rounded down, so that it never claims everything while a note stands.
        "coverage": None if coverage is None else f"{int(coverage * 1000) / 10:g}%",
    }
    return render(request, "quality/notes.html", context)


def download(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_for(request.user, slug, Right.REVIEW)
    behind, written = bool(catch_up(project).movies), _notes(project)
    columns = [Column("Note", ""), Column("Answers"), Column("Tracklets"), Column("Movies")]
    rows = [(text, note.answers, len(note.boxes), len(note.movies)) for text, note in written.items()]
    return Sheet("notes", "Other actions", columns, rows).download(slug, behind)


def _notes(project: Project) -> dict[str, Note]:
    """By their words, the commonest first."""
    written: dict[str, Note] = defaultdict(Note)
    summaries = Summary.objects.filter(movie__project=project).order_by("movie")
    for movie, table in summaries.values_list("movie", "notes"):
        for text, by_box in table.items():
            note = written[text]
            note.answers += sum(by_box.values())
            note.movies.add(movie)
            note.boxes += sorted(map(int, by_box))
    return dict(sorted(written.items(), key=lambda item: (-item[1].answers, item[0])))


def _handlers(project: Project) -> dict[str, Label]:
    """By a note's words, the label that has them as its name or was added for them."""
    handled = HandledNote.objects.filter(label__project=project).select_related("label").order_by("pk")
    named = {note_words(label.name): label for label in project.labels.all()}
    return {note.text: note.label for note in handled} | named


def _cards(box_ids: list[int]) -> dict[int, Card]:
    shown = Box.objects.filter(pk__in=box_ids, keyframe__status=Keyframe.Status.OPEN).order_by("pk")
    boxes = list(shown.select_related("movie", "keyframe"))
    return {box.pk: card for box, card in zip(boxes, cards_for(boxes), strict=True)}


class AskAgain(forms.Form):
    movies = forms.ModelMultipleChoiceField(
        Movie.objects.none(), error_messages={"required": "Tick the movies to send round."}
    )

    def __init__(self, project: Project, data: Any, initial: dict[str, Any]) -> None:
        super().__init__(data, initial=initial)
        self.fields["movies"].queryset = project.movies.all()  # type: ignore[attr-defined]


class AddLabel(AskAgain):
    name = forms.CharField(max_length=200)
    group = forms.ModelChoiceField(
        LabelGroup.objects.none(), empty_label=None, help_text="Its limit applies to the new label too."
    )
    definition = forms.CharField(
        max_length=2000,
        required=False,
        widget=forms.Textarea({"rows": 2}),
        help_text="Annotators have it at hand while they label.",
    )

    def __init__(self, project: Project, data: Any, initial: dict[str, Any]) -> None:
        super().__init__(project, data, initial)
        self.fields["movies"].required = False
        self.fields["group"].queryset = project.groups.order_by("required", "pk")  # type: ignore[attr-defined]


def add_label(request: HttpRequest, slug: str) -> HttpResponse:
    """Or, for `?label=NUMBER`, settles what holds for people who were never asked about one that exists."""
    project = project_for(request.user, slug, Right.MANAGE)
    label = {str(label.number): label for label in project.labels.all()}.get(request.GET.get("label", ""))
    origin = request.GET.get("from", "")
    onward = redirect(origin if origin in ("vocabulary", "export") else "quality-notes", slug)
    if label and {"declare", "undeclare"} & request.POST.keys():
        _declare(request, label, absent="declare" in request.POST)
        return onward
    text = request.GET.get("note")
    data = request.POST if request.method == "POST" else None
    form = (AskAgain if label else AddLabel)(project, data, {"name": (text or "")[:200]})
    if form.is_valid() and not (label and label.retired):
        chosen = form.cleaned_data
        try:
            with transaction.atomic():
                if label is None:
                    new = NewLabel(chosen["name"], chosen["group"].name, definition=chosen["definition"])
                    label = project_settings.add_label(project, new, text or "")
                ask_again(label, chosen["movies"])
        except BadInput as error:
            form.add_error("name", str(error))
        else:
            count = len(chosen["movies"])
            going = f", and {count} movie{pluralize(count)} will go round again for it" if count else ""
            messages.success(request, f"“{label}” is in the vocabulary{going}.")
            return onward

    catch_up(project)
    late = next((one for one in unasked_labels(project) if one.id == label.number), None) if label else None
    texts = [words for words, handler in _handlers(project).items() if handler == label] if label else [text]
    noted = {movie for words, note in _notes(project).items() if words in texts for movie in note.movies}
    not_asked, boxes = late.not_asked_in if late else {}, labelled_counts(project)
    ticked = set(request.POST.getlist("movies")) if data else set(map(str, not_asked if late else noted))
    rows = project.movies.order_by("name").values_list("pk", "name", "sha256")
    movies = [
        {"id": pk, "name": name, "has_video": bool(sha256), "noted": pk in noted, "ticked": str(pk) in ticked}
        | {"boxes": boxes.get(pk) or 0, "not_asked": not_asked.get(pk)}
        for pk, name, sha256 in sorted(rows, key=lambda row: row[0] not in noted)
    ]
    context = {"project": project, "form": form, "label": label, "movies": movies, "late": late}
    context["absent"] = label and label.number in declared_absent(project)
    return render(request, "quality/add_label.html", context)


def _declare(request: HttpRequest, label: Label, absent: bool) -> None:
    if absent:
        Absence.objects.get_or_create(label=label)
    else:
        Absence.objects.filter(label=label).delete()
    fate = "counts as absent" if absent else "is unknown again"
    messages.success(request, f"Wherever nobody was asked, “{label}” {fate}.")
