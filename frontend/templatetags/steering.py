from typing import Any

from django import template
from django.template import RequestContext

from annotation.steering import why_closed
from annotation.team import may_label
from movies.models import Movie
from pipeline.steering import given_names, shortages
from projects.models import Project

register = template.Library()
register.simple_tag(shortages)


@register.simple_tag
def shortage_of(project: Project, movie: Movie) -> object:
    return next(iter(shortages(project, [movie])), None)


@register.simple_tag
def people_to_choose(project: Project) -> Any:
    return may_label(project).order_by("username")


@register.simple_tag(takes_context=True)
def given_to(context: RequestContext, movie: Movie) -> str:
    """Only admins are told names."""
    if context.request.user.is_superuser:
        return ", ".join(given_names([movie])[movie.pk])
    return "you" if context.request.user.pk in (movie.given_to or ()) else "others"


@register.filter
def is_open_to(movie: Movie, user: Any) -> bool:
    return not why_closed(movie, user.pk)
