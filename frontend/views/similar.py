"""Find more like this: a sheet of moments like one bout, to accept or reject."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache

from annotation.keyframe_stages import OPEN, is_assisted
from core.errors import BadInput
from detection.models import Box
from frontend.cards import cards_for
from frontend.views.quality.selection import posted_ids
from jobs.models import Job
from movies.models import Split
from projects.access import Right, project_for
from projects.models import Project
from timeline import verdicts
from timeline.edits.requests import LATEST_MS
from timeline.models import Search

LARGEST_ID = 2**63 - 1


class BoutForm(forms.Form):
    movie = forms.IntegerField(min_value=0, max_value=LARGEST_ID)
    person = forms.IntegerField(min_value=0, max_value=LARGEST_ID)
    label = forms.IntegerField(min_value=0, max_value=LATEST_MS)
    first = forms.IntegerField(min_value=0, max_value=LATEST_MS)
    last = forms.IntegerField(min_value=0, max_value=LATEST_MS)


@never_cache
def page(request: HttpRequest, slug: str) -> HttpResponse:
    from training.assistant import searches

    project = project_for(request.user, slug, Right.REVIEW)
    asked = request.GET.get("search", "")
    if asked and not (asked.isdecimal() and len(asked) < 19):
        raise Http404("There is no such search.")
    search = get_object_or_404(Search, movie__project=project, pk=asked) if asked else None
    if request.method == "POST" and search:
        return _give_verdict(request, search)
    if request.method == "POST":
        try:
            searches.start(search := _search_for(project, BoutForm(request.POST)))
        except BadInput as error:
            messages.error(request, str(error))
            return redirect("similar", slug)
        return redirect(reverse("similar", args=[slug], query={"search": search.pk}))
    context: dict[str, Any] = {"project": project, "search": search}
    if search:
        stopped = searches.find_similar.jobs().filter(state__in=[Job.State.FAILED, Job.State.CANCELLED])
        context |= _sheet(search) | {"stopped": stopped.filter(subject=search.pk).first()}
    return render(request, "similar/page.html", context)


def _search_for(project: Project, form: BoutForm) -> Search:
    if not form.is_valid():
        raise BadInput("Choose a bout first. If its individual is new, wait until they are saved.")
    bout = form.cleaned_data
    movie = project.movies.filter(pk=bout["movie"]).first()
    label = project.labels.filter(number=bout["label"], retired=None).first()
    if movie is None or label is None:
        raise BadInput("That movie has been deleted, or that label retired.")
    if not is_assisted(movie):
        raise BadInput("This needs the assistant to be on, and a bout from a training movie.")
    boxes = movie.boxes.present().filter(
        person=bout["person"], time_ms__range=(bout["first"], bout["last"]), keyframe__status=OPEN
    )
    if not (examples := list(boxes.order_by("time_ms").values_list("pk", flat=True))):
        raise BadInput("That bout is no longer there. Choose it again.")
    return Search(movie=movie, label=label, examples=examples)


def _viewable(ids: list[int]) -> list[Box]:
    """In that order. Since the search, footage may have been flagged, and a movie moved to another split."""
    boxes = Box.objects.present().filter(keyframe__status=OPEN, movie__split=Split.TRAIN)
    found = boxes.select_related("movie__project", "keyframe").in_bulk(ids)
    return [found[pk] for pk in ids if pk in found]


def _sheet(search: Search) -> dict[str, Any]:
    label, boxes = search.label.number, _viewable(search.found or [])
    given, kept = verdicts.verdicts_on(boxes, label), verdicts.kept_beside(boxes, label)
    labels = {one.number: one for one in search.movie.project.labels.all()}
    example = _viewable([search.examples[len(search.examples) // 2]])
    moments = [
        {"box": box, "card": card, "verdict": given[box.pk], "kept": [labels[one] for one in kept[box.pk]]}
        for box, card in zip(boxes, cards_for(boxes), strict=True)
    ]
    return {"moments": moments, "example": next(iter(cards_for(example)), None)}


def _give_verdict(request: HttpRequest, search: Search) -> HttpResponse:
    """Answers with the verdict that now stands, and why if that is another."""
    verdict, label, message = request.POST.get("verdict"), search.label.number, ""
    boxes = _viewable([pk for pk in posted_ids(request, "box") if pk in (search.found or ())])
    if len(boxes) != 1 or verdict not in (verdicts.ACCEPTED, verdicts.REJECTED, verdicts.NO_VERDICT):
        return JsonResponse({"verdict": "", "message": "This moment is no longer on the sheet."})
    user_id: Any = request.user.pk
    try:
        verdicts.give_verdict(boxes[0], label, verdict, user_id, posted_ids(request, "kept"))
    except BadInput as error:
        message = str(error)
    return JsonResponse({"verdict": verdicts.verdicts_on(boxes, label)[boxes[0].pk], "message": message})
