"""The assistant's page: its figures in words, its curve, and an admin's decisions."""

import math
from dataclasses import dataclass
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from annotation.team import labellers, people_needed
from assistant import agreement, decisions
from assistant.api import project_to_read
from assistant.checks import MOST_AFRESH
from assistant.models import Assistant
from assistant.outside_models import outside_figures
from assistant.report import Report, curve, report, stopped_jobs
from core.errors import BadInput
from frontend.chart_pictures import chart_response
from frontend.charts import Lines, Series, palette
from jobs.kinds import retry
from movies.models import Split
from projects.access import Right, project_for, rights_in
from projects.models import Preset, Project

DECISIONS = ("on", "off", "target", "accept", "withdraw", "retry")
# More than a team that keeps pace has in hand.
BACKLOG_SECONDS = 120


@dataclass(frozen=True)
class BandedLines(Lines):
    """The first curve lies in a band, from `lows` to `highs`."""

    lows: tuple[float, ...] = ()
    highs: tuple[float, ...] = ()

    def draw(self, axes: Any) -> None:
        super().draw(axes)
        axes.fill_between(self.x, self.lows, self.highs, color=palette()["accent"], alpha=0.18, linewidth=0)
        for line in axes.lines[1:]:
            line.set_marker("")


def page(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_to_read(request.user, slug)
    made, rights = report(project), rights_in(request.user, project)
    footage = made.footage
    context = {
        "project": project,
        "report": made,
        "pushed_models": outside_figures(project, made),
        "rights": {right.name.lower() for right in rights},
        "fewest": agreement.FEWEST,
        "most_afresh": MOST_AFRESH,
        "left_out": [label.name for label in made.labels if not label.accepted],
        "target": round(100 * made.target),
        "labelled": in_words(footage.labelled),
        "labelled_share": footage.labelled / (footage.total or 1),
        "left": in_words(footage.left),
        "held_out_left": in_words(footage.held_out_left),
        "unsettled": footage.unsettled > BACKLOG_SECONDS and in_words(footage.unsettled),
        "verdict": _verdict(made),
        "has_curve": made.agreement and len(curve(project)) > 1,
        "good_enough": [
            label.number
            for label in made.labels
            if not label.accepted and label.agreement and label.agreement.value >= made.target
        ],
        "right_in_all": made.agreement
        and 1 - (1 - made.agreement.value) * footage.left / (footage.total or 1),
        "labels": sorted(made.labels, key=lambda label: -label.checks),
        "second_sees_first": project.preset_for(Split.TRAIN) == Preset.LEAN,
        "needed": people_needed(project),
        "team": len(labellers(project)),
        "worse": any(later.worse for later in made.later),
        "unchecked": sum(later.checks - later.answered for later in made.later),
    }
    return render(request, "assistant/page.html", context)


def chart(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_to_read(request.user, slug)
    points = curve(project)
    target = (Assistant.objects.filter(project=project).first() or Assistant()).target
    unit, seconds = ("Hours", 3600) if points and points[-1][0] > 3 * 3600 else ("Minutes", 60)
    return chart_response(
        BandedLines(
            [labelled / seconds for labelled, _ in points],
            [
                Series("Model agrees with people", [100 * figure.value for _, figure in points]),
                Series("Your target", [100 * target] * len(points)),
            ],
            f"{unit} of footage labelled by people",
            "Agreement, %",
            limits=(0, 100),
            width=540,
            lows=tuple(100 * figure.low for _, figure in points),
            highs=tuple(100 * figure.high for _, figure in points),
        )
    )


@require_POST
def decide(request: HttpRequest, slug: str, decision: str) -> HttpResponse:
    project = project_for(request.user, slug, Right.MANAGE)
    try:
        messages.success(request, _decide(request, project, decision))
    except BadInput as error:
        messages.error(request, str(error))
    return redirect("assistant", slug)


def _decide(request: HttpRequest, project: Project, decision: str) -> str:
    match decision:
        case "on":
            decisions.turn(project, True)
            return "The assistant is on."
        case "off":
            decisions.turn(project, False)
            return "The assistant is off. Everything that people have not labelled returns to the queue."
        case "target":
            decisions.set_target(project, _numbers([request.POST.get("target", "")])[0] / 100)
            return "The target is set."
        case "accept":
            labels = None if "all" in request.POST else _numbers(request.POST.getlist("label"))
            decisions.accept(project, labels, request.user.get_username(), "teaching" in request.POST)
            return "The rest is accepted."
        case "withdraw":
            decisions.withdraw(project)
            return "The model’s labels are withdrawn. People’s answers are as they were."
        case "retry":
            for job in stopped_jobs(project):
                retry(job)
            return "Workers will try again."
    raise Http404


def _numbers(texts: list[str]) -> list[int]:
    if not all(text.isdecimal() and len(text) < 10 for text in texts):
        raise BadInput("Give a whole number.")
    return [int(text) for text in texts]


def _verdict(made: Report) -> str:
    """What more labelling would bring, in a sentence or two."""
    figure, ahead, target = made.agreement, made.outlook, f"your target of {made.target:.0%}"
    if figure is None or made.acceptance:
        return ""
    if figure.low >= made.target:
        return f"The model has reached {target}, even at the low end of the interval."
    if figure.value >= made.target:
        return f"The model seems to have reached {target}. More labelling would make that surer."
    if ahead is None:
        return f"A few more checks will show how much more labelling {target} needs."
    if ahead.stopped_helping:
        return (
            "More labelling has stopped helping: twice as much would gain only a point or two, "
            f"short of {target}. "
            "Accept the labels that are good enough, or look for labels that are hard to tell apart."
        )
    if ahead.least < made.footage.left <= ahead.likely:
        return (
            f"To reach {target}, you may well have to label all the rest, though it is too early to be sure."
        )
    if ahead.likely >= made.footage.left:
        return (
            f"At the pace so far, the model is unlikely to reach {target} before people have labelled "
            "everything. If you need only time budgets, you can accept sooner: the checks correct those."
        )
    if not ahead.likely:
        return f"The model is close to {target}. A little more labelling should show whether it is there."
    most = in_words(ahead.most, rough=True) if ahead.most < made.footage.left else "all the rest"
    return (
        f"To reach {target}, label about {in_words(ahead.likely, rough=True)} more of the footage. "
        f"That is a rough guess, and it could take {most}."
    )


def in_words(seconds: float, rough: bool = False) -> str:
    unit, size = ("hour", 3600) if seconds >= 7200 else ("minute", 60) if seconds >= 120 else ("second", 1)
    amount = seconds / size
    if rough and amount >= 10:
        amount = round(amount, 1 - int(math.log10(amount)))
    text = f"{amount:,.0f}" if rough or amount >= 10 or size == 1 else f"{amount:.1f}".removesuffix(".0")
    return f"{text} {unit}{'' if text == '1' else 's'}"
