"""A score's false alarms and misses as cards, and the button that sends one back."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from core.errors import BadInput
from evaluation.models import Mistake, Score
from evaluation.second_opinions import Present, present_state, send_mistake_back
from frontend.cards import Card
from movies.models import Keyframe, Movie
from projects.access import Right, project_for
from projects.individuals import name_of
from projects.models import Project

ON_SCORE_PAGE = 8


def worst(score: Score) -> dict[str, Any]:
    """The highest-scoring false alarms, and misses of the classes with most support."""
    mistakes = score.mistakes.select_related("movie")
    by_class = defaultdict(list)
    for action_id, pk in mistakes.filter(confidence=None).order_by("pk").values_list("action_id", "pk"):
        by_class[action_id].append(pk)
    largest = sorted(score.class_rows, key=lambda row: -row["support"])
    # Each class starts further down its list, or all would show the first keyframe of the first movie.
    lists = [by_class[row["id"]][rank:] + by_class[row["id"]][:rank] for rank, row in enumerate(largest)]
    chosen = [pk for turn in zip_longest(*lists) for pk in turn if pk][:ON_SCORE_PAGE]
    misses = mistakes.in_bulk(chosen)
    return _cards(score, _alarms(mistakes)[:ON_SCORE_PAGE], [misses[pk] for pk in chosen])


def of_class(score: Score, action_id: int) -> dict[str, Any]:
    mistakes = score.mistakes.filter(action_id=action_id).select_related("movie")
    return _cards(score, _alarms(mistakes), list(mistakes.filter(confidence=None).order_by("pk")))


def _alarms(mistakes: QuerySet[Mistake]) -> QuerySet[Mistake]:
    return mistakes.exclude(confidence=None).order_by("pk")


def _cards(score: Score, alarms: QuerySet[Mistake], misses: Sequence[Mistake]) -> dict[str, Any]:
    names = dict(score.project.labels.values_list("number", "name"))
    names |= {row["id"]: row["name"] for row in score.class_rows}
    mistakes = [*alarms, *misses]
    cards = [
        {
            "mistake": mistake,
            "name": names[mistake.action_id],
            "labels": [names.get(label, label) for label in mistake.labels or ()],
            "now": now,
            "labels_now": [names[label] for label in now.labels],
            "absent": _why_absent(mistake, now),
            "card": mistake.movie and _card(score.project, mistake.movie, mistake),
        }
        for mistake, now in zip(mistakes, present_state(mistakes), strict=True)
    ]
    return {"alarms": cards[: len(alarms)], "misses": cards[len(alarms) :]}


def _card(project: Project, movie: Movie, mistake: Mistake) -> Card:
    if mistake.person is None:
        return Card(movie, mistake.time_ms, mistake.corners)
    return Card(movie, mistake.time_ms, None, individual=name_of(project, mistake.person))


def _why_absent(mistake: Mistake, now: Present) -> str:
    if mistake.movie is None:
        return "Its movie has been deleted."
    if now.keyframe is None or not now.keyframe.has_still:
        return "There is no footage of it yet."
    return (
        "" if now.keyframe.status == Keyframe.Status.OPEN else f"Its keyframe has been {now.keyframe.status}."
    )


@require_POST
def send(request: HttpRequest, slug: str, mistake_id: int) -> HttpResponse:
    project = project_for(request.user, slug, Right.RESEARCH)
    mistake = get_object_or_404(Mistake, pk=mistake_id, score__project=project)
    page = reverse("score", args=[slug, mistake.score_id])
    if "in_class" in request.POST:
        page = reverse("score-class", args=[slug, mistake.score_id, mistake.action_id])
    try:
        send_mistake_back(mistake)
    except BadInput as error:
        messages.error(request, str(error))
        return redirect(page)
    return redirect(f"{page}#mistake-{mistake.pk}")
