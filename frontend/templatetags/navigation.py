from typing import Any

from django import template
from django.template import RequestContext

from projects.access import Right, rights_in
from projects.models import Project

register = template.Library()

# Title, path below /p/SLUG/, and the rights of which one is enough.
TABS: list[tuple[str, str, set[Right]]] = [
    ("Overview", "", {Right.VIEW}),
    ("Label", "label/", {Right.LABEL}),
    ("Review", "review/", {Right.REVIEW}),
    ("Quality", "quality/", {Right.REVIEW}),
    ("Browse", "browse/", {Right.REVIEW, Right.RESEARCH}),
    ("Statistics", "statistics/", {Right.RESEARCH}),
    ("Import", "import/", {Right.MANAGE}),
    ("Export", "export/", {Right.RESEARCH}),
    ("Train", "train/", {Right.RESEARCH}),
    ("Scores", "scores/", {Right.RESEARCH}),
]


@register.simple_tag(takes_context=True)
def project_tabs(context: RequestContext, project: Project) -> list[dict[str, Any]]:
    rights = rights_in(context.request.user, project)
    paths = {title: f"/p/{project.slug}/{path}" for title, path, needs in TABS if needs & rights}
    current = max(filter(context.request.path.startswith, paths.values()), key=len, default=None)
    return [{"title": title, "path": path, "current": path == current} for title, path in paths.items()]
