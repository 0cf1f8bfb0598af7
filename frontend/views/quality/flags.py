"""Keyframes flagged as blocked or inappropriate, for an admin to decide on."""

from collections import defaultdict
from contextlib import suppress

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize

from annotation.answers.content_flags import standing_flags
from annotation.movie_lock import MovieGone, changing
from frontend.cards import Card
from frontend.views.quality.selection import PAGE, posted_ids
from movies.models import Keyframe
from pipeline.reopen import set_status
from projects.access import Right, project_for

Status = Keyframe.Status
DECISIONS = {Status.EXCLUDED: "Excluded", Status.OPEN: "Put back"}


def flagged(request: HttpRequest, slug: str, status: Status = Status.FLAGGED) -> HttpResponse:
    project = project_for(request.user, slug, Right.MANAGE)
    keyframes = Keyframe.objects.filter(movie__project=project, status=status)
    if request.method == "POST":
        if request.POST.get("decision") not in DECISIONS:
            raise BadRequest("A keyframe is either excluded or put back.")
        decision = Status(request.POST["decision"])
        count = _decide(keyframes.filter(pk__in=posted_ids(request, "keyframe")), decision)
        messages.success(request, f"{DECISIONS[decision]} {count} keyframe{pluralize(count)}.")
        return redirect(request.get_full_path())

    in_order = keyframes.select_related("movie").order_by("movie", "time_ms")
    page = Paginator(in_order, PAGE).get_page(request.GET.get("page"))
    flags = defaultdict(list)
    answers = standing_flags().filter(round__keyframe__in=list(page))
    for answer in answers.select_related("round", "user", "submission").order_by("pk"):
        flags[answer.round.keyframe_id].append(answer)
    rows = [(k, Card(k.movie, k.time_ms, None, k.has_still), flags[k.pk]) for k in page]
    context = {"project": project, "page": page, "rows": rows, "excluded": status == Status.EXCLUDED}
    return render(request, "quality/flagged.html", context)


def _decide(keyframes: QuerySet[Keyframe], decision: Status) -> int:
    decided = 0
    for movie_id in set(keyframes.values_list("movie", flat=True)):
        with suppress(MovieGone), changing(movie_id) as movie:
            # Read under the lock: another admin may have decided since the page was shown.
            times = list(keyframes.filter(movie=movie).values_list("time_ms", flat=True))
            set_status(movie, times, decision)
            decided += len(times)
    return decided
