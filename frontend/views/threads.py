"""The Questions tab: what annotators have asked, and the replies."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID, uuid4, uuid5

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from annotation import threads
from annotation.models import Message, Rank, Round, Thread
from core.errors import BadInput
from detection.models import Box
from frontend.cards import Card, cards_for
from frontend.views.quality.selection import PAGE
from movies.addresses import withheld_times
from projects.access import Right, project_for, rights_in


@dataclass(frozen=True)
class Row:
    thread: Thread
    box: Box | None
    card: Card
    withheld: bool
    said: list[Message]
    hidden: int


@never_cache
def thread_list(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_for(request.user, slug, Right.LABEL)
    user_id: Any = request.user.pk
    reviews, everything = Right.REVIEW in rights_in(request.user, project), "all" in request.GET
    found = threads.threads_for(project, user_id, reviews).order_by("-unread", "-changed", "pk")
    if reviews and not everything:
        found = found.filter(Q(open=True) | threads.awaiting(user_id, reviews)).order_by("changed", "pk")
    found = found.select_related("movie", "asker").prefetch_related("messages")
    page = Paginator(found, PAGE).get_page(request.GET.get("page"))
    context = {"project": project, "reviews": reviews, "everything": everything, "page": page}
    return render(request, "threads/threads.html", context | {"rows": _rows(list(page), user_id)})


@never_cache
def thread_page(request: HttpRequest, slug: str, thread_id: int) -> HttpResponse:
    project = project_for(request.user, slug, Right.LABEL)
    user_id: Any = request.user.pk
    reviews, typed = Right.REVIEW in rights_in(request.user, project), {}
    thread = threads.thread_for(project, thread_id, user_id, reviews)
    if request.method == "POST":
        try:
            _act(request, slug, thread, user_id)
            return redirect(request.path)
        except BadInput as error:
            messages.error(request, str(error))
            typed = {request.POST.get("do"): request.POST.get("text", "")}
    (row,) = _rows([thread], user_id)
    if not row.hidden:
        threads.mark_seen(thread, user_id)
    gold = Round.objects.filter(box=row.box, rank=Rank.GOLD)
    context = {
        "project": project,
        "reviews": reviews,
        "thread": thread,
        "row": row,
        "seconds": thread.time_ms / 1000,
        "answered": threads.has_answered(thread),
        "gold": reviews and row.box and user_id in thread.readers and gold.exists(),
        "reply": next((each for each in reversed(row.said) if each.author_id != thread.asker_id), None),
        "key": uuid4(),
        "longest": threads.LONGEST_MESSAGE,
        "typed": typed,
    }
    return render(request, "threads/thread.html", context)


def _act(request: HttpRequest, slug: str, thread: Thread, user_id: int) -> None:
    button, text = request.POST.get("do"), request.POST.get("text", "")
    if button == "read":
        threads.read(thread, user_id)
    elif button == "write":
        # Other words from the same form, as after Back, are another message.
        threads.write(thread, user_id, uuid5(UUID(int=thread.pk), request.POST.get("key", "") + text), text)
    elif button == "guide":
        project_for(request.user, slug, Right.REVIEW)
        threads.add_to_guide(thread, text)
        messages.success(request, "It is now in the guide. An admin can change it on the Vocabulary page.")
    elif button in ("close", "reopen"):
        threads.set_open(thread, button == "reopen")


def _rows(found: Sequence[Thread], user_id: int) -> list[Row]:
    rounds = Round.objects.filter(pk__in=[thread.round_id for thread in found])
    boxes = {each.pk: each.box for each in rounds.select_related("box__movie", "box__keyframe") if each.box}
    cards = dict(zip(boxes, cards_for(list(boxes.values())), strict=True))
    return [
        Row(
            thread,
            boxes.get(thread.round_id),
            cards.get(thread.round_id) or Card(thread.movie, thread.time_ms, None),
            bool(withheld_times(thread.movie, thread.time_ms, thread.time_ms + 1)),
            *threads.shown_messages(thread, user_id),
        )
        for thread in found
    ]
