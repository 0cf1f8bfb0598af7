from typing import Any

from django import template
from django.conf import settings

from detection.corrections import corrections
from detection.models import Device, Threshold
from detection.proposals import TRAINED, proposer_name
from projects.models import Project

register = template.Library()

TITLES = {"faster-rcnn": "Faster R-CNN", "detr": "DETR"}


@register.simple_tag
def proposer_summary(project: Project) -> dict[str, Any]:
    name = proposer_name(project)
    run = project.runs.filter(weights=name).first() if name.startswith(TRAINED) else None
    return {
        "title": f"Faster R-CNN, fine-tuned in run {run.pk}" if run else TITLES.get(name, name),
        "note": project.proposer_note if name == "detr" else "",
        "stands_in": not (project.proposer or settings.PROPOSER),
        "device": Device.objects.filter(work=Device.Work.PROPOSING).first(),
        "corrections": corrections(project, name),
        "threshold": Threshold.objects.filter(movie__project=project, model=name).order_by("pk").last(),
    }
