from django import template

from annotation.team import in_practice
from frontend.forms.team import GuideForm
from projects.models import Project

register = template.Library()


@register.simple_tag
def practising(project: Project) -> list[int]:
    """Their user ids."""
    return list(in_practice(project).filter(user__is_active=True).values_list("user", flat=True))


@register.simple_tag
def guide_form(project: Project) -> GuideForm:
    return GuideForm(instance=project)
