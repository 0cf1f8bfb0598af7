from typing import Any

from django import template
from django.conf import settings

from detection.corrections import corrections
from detection.models import Box, Device, Threshold
from detection.proposals import TRAINED, proposer_name
from frontend.api.work import project_jobs
from jobs.models import Job, download_in
from movies.addresses import still_url
from movies.models import Movie
from movies.windows import clock
from pipeline.ingest.progress import preparation_of
from projects.models import Project

register = template.Library()
register.filter(clock)
register.simple_tag(still_url)

PROPOSER_TITLES = {"faster-rcnn": "Faster R-CNN", "detr": "DETR"}


@register.inclusion_tag("project/_preparation.html")
def preparation(project: Project, movie: Movie | None = None) -> dict[str, Any]:
    movies = project.movies.filter(pk=movie.pk) if movie else project.movies.all()
    return {"project": project, "preparation": preparation_of(movies)}


@register.inclusion_tag("project/_download.html")
def download(project: Project) -> dict[str, Any]:
    """A model that the project's work is waiting for. It is rare, so the cheap question comes first."""
    return {"download": download_in(Job.objects.all()) and download_in(project_jobs(project))}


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
