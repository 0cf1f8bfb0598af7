"""The ground-truth browser, where reviewers also choose each label's examples."""

import math
from collections import defaultdict
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db.models import Q
from django.forms.utils import flatatt
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from annotation.examples import add_example, is_gold
from annotation.models import Example, Round
from annotation.rounds import standing_answers
from annotation.team import labellers
from consensus.models import Truth
from core.errors import BadInput
from core.subjects import noun_for
from detection.models import Box, Individual
from frontend.cards import cards_for
from frontend.views.quality.selection import PAGE, posted_ids
from movies.models import Keyframe, Movie
from movies.windows import clock
from projects.access import Right, project_for, rights_in
from projects.models import Label, Project
from quality.browser import Bout, Selection, browse
from quality.summaries import answerers, catch_up, total

MOST_SUGGESTED = 500  # names of individuals


class LongSelect(forms.Select):
    """Django renders a template for each option, which is most of the page's time with hundreds of them."""

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        options = format_html_join(
            "",
            '<option value="{}"{}>{}</option>',
            ((key, " selected" if str(key) == str(value) else "", text) for key, text in self.choices),
        )
        return format_html('<select name="{}"{}>{}</select>', name, flatatt(attrs or {}), options)


class Filters(forms.Form):
    movie = forms.ModelChoiceField(
        Movie.objects.none(), required=False, empty_label="All movies", widget=LongSelect
    )
    label = forms.ModelChoiceField(
        Label.objects.none(),
        required=False,
        empty_label="All labels",
        to_field_name="number",
        widget=LongSelect,
    )
    individual = forms.CharField(
        required=False, widget=forms.TextInput({"list": "individuals", "placeholder": "Name or number"})
    )
    annotator = forms.ModelChoiceField(
        User.objects.none(), required=False, empty_label="Anyone", label="Answered by"
    )
    show = forms.ChoiceField(required=False, label="Boxes")
    after = forms.ModelChoiceField(Box.objects.none(), required=False, widget=forms.HiddenInput)
    before = forms.ModelChoiceField(Box.objects.none(), required=False, widget=forms.HiddenInput)

    def __init__(self, request: HttpRequest, project: Project, reviews: bool) -> None:
        super().__init__(request.GET)
        fields: dict[str, Any] = self.fields
        removed = f"Removed as not {noun_for(project.subject).a}"
        fields["show"].choices = [("", "Ground truth"), ("removed", removed)]
        fields["movie"].queryset = project.movies.order_by("name")
        fields["label"].queryset = project.labels.order_by("name")
        fields["after"].queryset = fields["before"].queryset = Box.objects.filter(movie__project=project)
        if reviews:
            answered = answerers(total(project, "time")).union(labellers(project))
            fields["annotator"].queryset = User.objects.filter(pk__in=answered).order_by("username")
        else:
            del fields["annotator"]
        if project.whole_scene or not reviews:
            del fields["show"]
        if project.whole_scene and not project.individuals:
            del fields["individual"]


def browser(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_for(request.user, slug, Right.VIEW)
    rights = rights_in(request.user, project)
    reviews = Right.REVIEW in rights
    if not reviews and (Right.RESEARCH not in rights or request.method == "POST"):
        raise PermissionDenied("Reviewers work on the ground truth, and researchers may look at it.")
    if request.method == "POST":
        _change_example(request, project)
        return redirect(request.get_full_path())

    catch_up(project)
    filters = Filters(request, project, reviews)
    context: dict[str, Any] = {"project": project, "filters": filters, "reviews": reviews}
    if not filters.is_valid():
        return render(request, "quality/browser.html", context, status=404)
    chosen = filters.cleaned_data
    annotator, removed, backwards = chosen.get("annotator"), bool(chosen.get("show")), bool(chosen["before"])
    label = None if removed else chosen["label"]  # they have none
    selection = Selection(
        chosen["movie"], label, annotator and annotator.pk, chosen.get("individual", ""), removed
    )
    bouts, more, count = browse(project, selection, PAGE, chosen["before"] or chosen["after"], backwards)
    viewable = Box.objects.filter(keyframe__status=Keyframe.Status.OPEN).select_related("movie", "keyframe")
    shown = viewable.in_bulk([bout.shown for bout in bouts])
    bouts = [bout for bout in bouts if bout.shown in shown]
    people = _people([shown[bout.shown] for bout in bouts], reviews)
    names = Individual.objects.filter(movie__project=project).values_list("name", flat=True)
    examples = list(viewable.filter(pk__in=label.examples.values("box"))) if label else []
    context |= {
        "people": people if removed else list(map(_in_bout, people, bouts)),
        "individuals": names.order_by("name").distinct()[:MOST_SUGGESTED],
        "total": count,
        "label": label,
        "removed": removed,
        "examples": _people(examples, reviews) if examples else [],
        "filtered": selection != Selection(),
        "previous": bouts and (more if backwards else chosen["after"]) and bouts[0].first[1],
        "next": bouts and (backwards or more) and bouts[-1].first[1],
    }
    return render(request, "quality/browser.html", context)


def _in_bout(person: dict[str, Any], bout: Bout) -> dict[str, Any]:
    """Their other labels are those of the keyframe shown, and may begin and end elsewhere."""
    start_ms, end_ms = math.ceil(bout.start_ms), math.floor(bout.end_ms)
    return person | {
        "labels": [label for label in person["labels"] if label.number in bout.labels],
        "others": [label for label in person["labels"] if label.number not in bout.labels],
        "time": bout.first[0] / 1000,
        "bout": {
            "first": bout.first[0],
            "last": end_ms,
            "start": clock(start_ms),
            "end": clock(end_ms),
            "seconds": (bout.end_ms - bout.start_ms) / 1000,
        },
    }


def _people(boxes: list[Box], with_names: bool) -> list[dict[str, Any]]:
    examples = set(Example.objects.filter(box__in=boxes).values_list("box", "label"))
    hidden = set(Example.objects.filter(is_gold("box"), box__in=boxes).values_list("box", flat=True))
    named = Individual.objects.filter(
        movie__in={box.movie_id for box in boxes}, person__in={box.person for box in boxes}
    )
    individuals = {(one.movie_id, one.person): one.name for one in named}
    labels, names = defaultdict(list), defaultdict(set)
    truths = Truth.objects.filter(box__in=boxes).select_related("label")
    for truth in truths.order_by("label__group", "label"):
        labels[truth.box_id].append(truth)
    if with_names:
        answers = standing_answers().filter(round__box__in=boxes, round__kind=Round.Kind.ACTIONS)
        for box_id, name in answers.values_list("round__box", "user__username"):
            names[box_id].add(name)
    return [
        {
            "box": box,
            "card": card,
            "time": box.time_ms / 1000,
            "individual": individuals.get((box.movie_id, box.person)),
            "labels": [truth.label for truth in labels[box.pk]],
            "sources": sorted({truth.source for truth in labels[box.pk]}),
            "example_of": {label for box_id, label in examples if box_id == box.pk},
            "hidden_example": box.pk in hidden,
            "names": sorted(names[box.pk]),
        }
        for box, card in zip(boxes, cards_for(boxes), strict=True)
    ]


def _change_example(request: HttpRequest, project: Project) -> None:
    about = Q(
        box__in=posted_ids(request, "box"), label__in=posted_ids(request, "label"), label__project=project
    )
    if "remove" in request.POST:
        Example.objects.filter(about).delete()
        messages.success(request, "Annotators no longer see that example.")
        return
    truth = Truth.objects.filter(about, box__keyframe__has_still=True).select_related("label").first()
    if truth is None:
        raise Http404(f"That {noun_for(project.subject).one} does not have this label.")
    try:
        add_example(truth.label, truth.box_id)
    except BadInput as error:
        messages.error(request, str(error))
    else:
        messages.success(request, f"Annotators now see that clip as an example of “{truth.label}”.")
