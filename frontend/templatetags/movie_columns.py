from django import template
from django.template import RequestContext

from core.names import name_key
from movies.models import Movie
from projects.access import Right, rights_in

register = template.Library()


@register.simple_tag(takes_context=True)
def visible_columns(context: RequestContext, movie: Movie) -> list[tuple[str, str]]:
    if not movie.columns or Right.RESEARCH not in rights_in(context.request.user, movie.project):
        return []
    return sorted(movie.columns.items(), key=lambda cell: name_key(cell[0]))
