import json
from dataclasses import asdict

from django import template

from core.subjects import noun_for
from projects.models import Project

register = template.Library()


@register.filter
def noun(project: Project, form: str = "one") -> str:
    """{{ project|noun }} is “cow”. The other forms are "many", "a" and "nobody"."""
    return getattr(noun_for("individual" if project.whole_scene else project.subject), form)


@register.filter
def noun_for_scripts(project: Project) -> str:
    """For the body's `data-subject`, which workspace/subject.js reads."""
    return json.dumps(asdict(noun_for(project.subject)))
