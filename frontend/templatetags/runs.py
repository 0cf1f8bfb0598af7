from datetime import timedelta
from typing import Any

from django import template
from django.template import RequestContext
from django.utils import timezone
from django.utils.timesince import timeuntil

from movies.models import Movie
from projects.access import Right, rights_in
from training.actions.recipes import RECIPES
from training.runs.states import best_run

register = template.Library()

LONGEST_SECONDS = 3e10  # a date can be no further off


@register.filter
def recipe_title(name: str) -> str:
    return RECIPES[name].title if name in RECIPES else name


@register.filter
def time_left(seconds: float) -> str:
    if seconds < 60:
        return "less than a minute"
    now = timezone.now()
    return f"about {timeuntil(now + timedelta(seconds=min(seconds, LONGEST_SECONDS) + 30), now)}"


@register.inclusion_tag("training/_prediction_button.html", takes_context=True)
def prediction_button(context: RequestContext, movie: Movie) -> dict[str, Any]:
    """Leads to what the best model made of a movie, or offers to find out."""
    rights = rights_in(context.request.user, movie.project)
    if Right.RESEARCH not in rights or not movie.fully_cut:
        return {}
    run_id = best_run(movie.project)
    ours = movie.predictions.filter(push=None)
    predictions = ours.filter(run=run_id) if Right.MANAGE in rights else ours
    return {
        "movie": movie,
        "run_id": run_id if Right.MANAGE in rights else None,
        "prediction_id": predictions.values_list("pk", flat=True).first() if run_id else None,
    }


@register.inclusion_tag("training/_pushed_buttons.html", takes_context=True)
def pushed_buttons(context: RequestContext, movie: Movie) -> dict[str, Any]:
    """One for each pushed model that covers the movie, and is not being shown."""
    if Right.RESEARCH not in rights_in(context.request.user, movie.project):
        return {}
    pushed = movie.predictions.filter(push__finished__isnull=False).select_related("push")
    return {"predictions": [one for one in pushed.order_by("push__name") if one != context.get("prediction")]}


@register.filter
def percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.1%}"
