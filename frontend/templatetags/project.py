from typing import Any

from django import template
from django.conf import settings
from django.template import RequestContext

from annotation.threads import awaiting
from detection.corrections import corrections
from detection.models import Box, Device, Threshold
from detection.proposals import TRAINED, proposer_name
from movies.addresses import still_url
from movies.windows import clock
from projects.access import Right, rights_in
from projects.models import Project

register = template.Library()
register.filter(clock)
register.simple_tag(still_url)

# Title, path below /p/SLUG/, and the rights of which one is enough.
TABS: list[tuple[str, str, set[Right]]] = [
    ("Overview", "", {Right.VIEW}),
    ("Label", "label/", {Right.LABEL}),
    ("Review", "review/", {Right.REVIEW}),
    ("Questions", "questions/", {Right.LABEL}),
    ("Assistant", "assistant/", {Right.REVIEW, Right.RESEARCH}),
    ("Quality", "quality/", {Right.REVIEW}),
    ("Browse", "browse/", {Right.REVIEW, Right.RESEARCH}),
    ("Results", "statistics/", {Right.REVIEW, Right.RESEARCH}),
    ("Import", "import/", {Right.MANAGE}),
    ("Export", "export/", {Right.RESEARCH}),
    ("Train", "train/", {Right.RESEARCH}),
    ("Scores", "scores/", {Right.RESEARCH}),
    ("Team", "team/", {Right.MANAGE}),
    ("My work", "my-work/", {Right.LABEL}),
]


PROPOSER_TITLES = {"faster-rcnn": "Faster R-CNN", "detr": "DETR"}


@register.simple_tag(takes_context=True)
def project_tabs(context: RequestContext, project: Project) -> list[dict[str, Any]]:
    rights = rights_in(context.request.user, project)
    paths = {title: f"/p/{project.slug}/{path}" for title, path, needs in TABS if needs & rights}
    current = max(filter(context.request.path.startswith, paths.values()), key=len, default=None)
    turn = awaiting(context.request.user.pk or 0, Right.REVIEW in rights)
    waiting = project.threads.filter(turn).count() if Right.LABEL in rights else 0
    titles = {"Questions": f"Questions ({waiting})"} if waiting else {}
    return [
        {"title": titles.get(t, t), "path": path, "current": path == current} for t, path in paths.items()
    ]


@register.simple_tag
def proposer_summary(project: Project) -> dict[str, Any]:
    name = proposer_name(project)
    run = project.runs.filter(weights=name).first() if name.startswith(TRAINED) else None
    return {
        "title": f"Faster R-CNN, fine-tuned in run {run.pk}" if run else PROPOSER_TITLES.get(name, name),
        "note": project.proposer_note if name == "detr" else "",
        "stands_in": not (project.proposer or settings.PROPOSER),
        "device": Device.objects.filter(work=Device.Work.PROPOSING).first(),
        "corrections": corrections(project, name),
        "threshold": Threshold.objects.filter(movie__project=project, model=name).order_by("pk").last(),
    }


@register.filter
def running_time(duration_ms: int) -> str:
    """To the nearest second, unless there is less than one."""
    return clock(round(duration_ms, -3) or duration_ms)


@register.filter
def outline(box: Box) -> dict[str, str]:
    """The attributes of an SVG rectangle over the still."""
    sides = {"x": box.x1, "y": box.y1, "width": box.x2 - box.x1, "height": box.y2 - box.y1}
    return {name: f"{share:.2%}" for name, share in sides.items()}
