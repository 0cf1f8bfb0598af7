from typing import Any

from django import template

from projects.models import Project

register = template.Library()


@register.simple_tag
def own_threads(project: Project, user: Any) -> dict[str, int]:
    unread = list(project.threads.filter(asker=user).values_list("unread", flat=True))
    return {"asked": len(unread), "unread": sum(unread)}
