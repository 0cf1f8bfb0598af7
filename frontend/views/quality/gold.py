"""The list of gold questions, and withdrawing them."""

from contextlib import suppress

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from annotation.answers.gold import withdraw
from annotation.models import Rank, Round
from annotation.movie_lock import MovieGone, changing
from frontend.cards import cards_for
from frontend.views.quality.selection import PAGE, posted_ids
from projects.access import Right, project_for
from quality.gold_marks import gold_marks, solutions
from quality.measures import add_up


def gold(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_for(request.user, slug, Right.REVIEW)
    asked = project.rounds.filter(rank=Rank.GOLD)
    if request.method == "POST":
        for question in asked.filter(pk__in=posted_ids(request, "round")).select_related("box"):
            _withdraw(request, question)
        return redirect(request.get_full_path())
    questions = asked.select_related("box__movie", "box__keyframe").order_by("-pk")
    page = Paginator(questions, PAGE).get_page(request.GET.get("page"))
    names = dict(project.labels.values_list("number", "name"))
    shown = Round.objects.filter(pk__in=[question.pk for question in page])
    marks = add_up({str(round_id): marks} for round_id, _, marks in gold_marks(shown))
    solved = solutions(list(page))
    rows = []
    for question, card in zip(page, cards_for([q.box for q in page if q.box]), strict=True):
        true, given = solved[question.pk].true, marks[str(question.pk)]
        labels = [names[number] for number in sorted(true)]
        decoys = [names[number] for number in question.extra_candidates if number not in true]
        rows.append({"round": question, "card": card, "labels": labels, "decoys": decoys, "marks": given})
    context = {"project": project, "page": page, "rows": rows, "share": f"{project.gold_share:.0%}"}
    return render(request, "quality/gold.html", context)


def _withdraw(request: HttpRequest, question: Round) -> None:
    assert question.box
    with suppress(MovieGone), changing(question.movie_id) as movie:
        whole = Q(box__person=question.box.person, rank=Rank.GOLD) if "tracklet" in request.POST else Q()
        count = withdraw(movie.rounds.filter(Q(pk=question.pk) | whole))
        messages.success(request, f"Withdrew {count} gold question{'s' * (count != 1)}, and the marks given.")
