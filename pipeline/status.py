from typing import Any

from consensus.models import Truth
from detection.models import Box
from jobs.models import Job
from movies.models import Keyframe
from projects.models import Project


def project_counts(project: Project) -> dict[str, Any]:
    boxes = Box.objects.present().filter(movie__project=project)
    return {
        "slug": project.slug,
        "movies": project.movies.count(),
        "keyframes": Keyframe.objects.filter(movie__project=project).count(),
        "boxes": boxes.count(),
        "links": boxes.exclude(link_score=None).count(),
        "labels": Truth.objects.filter(box__movie__project=project).count(),
    }


def site_counts() -> dict[str, Any]:
    states = (Job.State.QUEUED, Job.State.RUNNING, Job.State.FAILED)
    return {
        "projects": [project_counts(project) for project in Project.objects.all()],
        "jobs": {state.value: Job.objects.filter(state=state).count() for state in states},
    }
