"""The pages of figures, with their charts and CSV files."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.contrib.auth.models import User
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotation.steering import steering_of
from annotation.team import people_needed
from consensus.ballots import Stage
from frontend.chart_pictures import chart_response
from frontend.charts import Bars, Series
from frontend.views.quality.figures import BY_ONE, BY_SEVERAL, SHARE, Figures
from frontend.views.quality.sheets import Sheet, ratio
from jobs.models import Job
from movies.models import Keyframe, Split
from pipeline.recount import recount_movie, set_aside
from projects.access import Right, project_for
from projects.models import Project
from quality.summaries import catch_up

MOST_BARS = 100
PERCENT = (0, 100)

# Methods of `Figures`.
SHEETS = ("progress", "waiting", "hours", "accuracy", "time", "agreement", "gain")


def _one_column(sheet: Sheet, title: str, axis: str) -> Bars:
    column = next(column for column in sheet.columns if column.title == title)
    cells = zip(sheet.rows, sheet.column(title), strict=True)
    drawn = [(row[0], value) for row, value in cells if value is not None][:MOST_BARS]
    share = column.format == SHARE
    return Bars(
        [name for name, _ in drawn],
        [Series(title, [value * (100 if share else 1) for _, value in drawn])],
        axis,
        [column.written(value) for _, value in drawn],
        PERCENT if share else None,
        width=540,
    )


def _gain(figures: Figures) -> Bars:
    """The classes that gained. As shares, since classes differ a thousandfold in size."""
    rows = [(name, one, promoted) for name, promoted, _, one, _ in figures.gain().rows if one][:MOST_BARS]
    rows.sort(key=lambda row: -row[1] / row[2])
    shares = [100 * one / promoted for _, one, promoted in rows]
    return Bars(
        [name for name, _, _ in rows],
        [Series(BY_SEVERAL, [100 - share for share in shares]), Series(BY_ONE, shares)],
        "Share of the class’s promoted labels, %",
        [f"{one:,} of {promoted:,}" for _, one, promoted in rows],
        PERCENT,
        width=1100,
    )


CHARTS: dict[str, Callable[[Figures], Bars]] = {
    "progress": lambda figures: _one_column(figures.progress(), "Keyframes", "Keyframes"),
    "hours": lambda figures: _one_column(figures.hours(), "Hours", "Hours left"),
    "gold": lambda figures: _one_column(figures.accuracy(), "Gold right", "Gold questions right, %"),
    "votes": lambda figures: _one_column(figures.accuracy(), "Votes agreeing", "Votes agreeing, %"),
    "gain": _gain,
}


def freshness(project: Project) -> dict[str, Any]:
    """Brings the summaries up to date if it can, and gives the context for quality/base.html."""
    active = recount_movie.jobs().filter(state__in=[Job.State.QUEUED, Job.State.RUNNING])
    recounting = active.filter(subject__in=project.movies.values("pk")).count()
    return {"project": project, "recounting": recounting, "backlog": catch_up(project)}


def progress(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_for(request.user, slug, Right.REVIEW)
    context, figures = freshness(project), Figures(project)
    keyframes, queue = (figures.table("progress")[row] for row in ("keyframes", "queue"))
    settled, wanted = keyframes[Stage.SETTLED], sum(keyframes.values()) - keyframes[Keyframe.Status.EXCLUDED]
    hours = figures.hours()
    by_preset = dict(zip(hours.column("Preset"), hours.column("Hours"), strict=True))
    presets = {project.preset_for(split) for split in Split}
    context |= {
        "has_keyframes": any(keyframes.values()),
        "settled": 100 if settled == wanted else min(round(100 * settled / wanted), 99),
        "keyframes": keyframes,
        "hours_left": by_preset[min(presets)] if len(presets) == 1 else None,
        "has_hours": any(by_preset.values()),
        "for_review": queue["review"] + figures.staffing.stuck,
        "paused": len(steering_of(project).paused),
        "unstarted": sum(queue[rank] for rank in ("reopened", "boxes", "links", "propose")),
        "team": len(figures.team),
        "team_needed": people_needed(project),
        "staffing": figures.staffing,
        "progress": figures.progress(),
        "waiting": figures.waiting(),
        "hours": hours,
    }
    return render(request, "quality/progress.html", context)


def annotators(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_for(request.user, slug, Right.REVIEW)
    context, figures = freshness(project), Figures(project)
    accuracy = figures.accuracy()
    context |= {
        "accuracy": accuracy,
        "time": figures.time(),
        "has_gold": any(accuracy.column("Gold questions")),
        "has_votes": any(accuracy.column("Votes compared")),
    }
    return render(request, "quality/annotators.html", context)


def annotator(request: HttpRequest, slug: str, user_id: int) -> HttpResponse:
    """Shows what setting them aside, or restoring them, would do. An admin's POST does it."""
    project = project_for(request.user, slug, Right.MANAGE if request.method == "POST" else Right.REVIEW)
    annotator = get_object_or_404(User, pk=user_id)
    if not project.submissions.filter(user=annotator).exists():
        raise Http404("This person has not answered anything in the project.")
    if request.method == "POST":
        aside = "restore" not in request.POST
        set_aside(project, annotator.pk, aside)
        outcome = "no longer count" if aside else "count again"
        messages.success(request, f"The labels and votes of {annotator.username} {outcome}.")
        return redirect("quality-annotators", slug)
    context, figures = freshness(project), Figures(project)
    counts = figures.table("annotators")[str(annotator.pk)]
    context |= {
        "annotator": annotator,
        "aside": annotator.pk in figures.set_aside,
        "counts": counts,
        "label_changes": [
            (label, *changes)
            for label in project.labels.all()
            if any(changes := [counts[f"{change} {label.number}"] for change in ("removes", "adds")])
        ],
        "others": len(set(figures.team) - {annotator.pk}),
    }
    return render(request, "quality/annotator.html", context)


def classes(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_for(request.user, slug, Right.REVIEW)
    context, figures = freshness(project), Figures(project)
    gain = figures.gain()
    gained = sum(gain.column(BY_ONE))
    context |= {
        "agreement": figures.agreement(),
        "gain": gain,
        "alpha": figures.overall_alpha(),
        "gained": gained,
        "growth": gain.columns[-1].written(ratio(gained, sum(gain.column(BY_SEVERAL)))),
    }
    return render(request, "quality/classes.html", context)


def download(request: HttpRequest, slug: str, name: str) -> HttpResponse:
    project = project_for(request.user, slug, Right.REVIEW)
    if name not in SHEETS:
        raise Http404("There is no such table.")
    behind = bool(catch_up(project).movies)
    return getattr(Figures(project), name)().download(slug, behind)


def chart(request: HttpRequest, slug: str, name: str) -> HttpResponse:
    figures = Figures(project_for(request.user, slug, Right.REVIEW))
    if name not in CHARTS:
        raise Http404("There is no such chart.")
    return chart_response(CHARTS[name](figures))
