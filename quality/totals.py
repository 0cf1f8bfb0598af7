from typing import Any

from django.db.models import Count, QuerySet

from consensus.models import Truth
from detection.models import Box, Device
from jobs.models import Job
from movies.models import Keyframe, Movie
from projects.models import Project
from quality.measures import ALL, add_up
from quality.summaries import progress_so_far


def project_counts(project: Project) -> dict[str, Any]:
    return {"slug": project.slug, "movies": project.movies.count(), **_counts(project.movies.all())}


def summarised_counts(project: Project) -> dict[str, int]:
    """The same, reading rows only of the movies that have changed since they were summarised."""
    by_split, behind = progress_so_far(project)
    known, counts = add_up(by_split.values()), _counts(behind)
    return {
        "movies": project.movies.count(),
        "keyframes": counts["keyframes"] + int(sum(known["keyframes"].values())),
        "boxes": counts["boxes"] + int(sum(known["people"].values())),
        "links": counts["links"] + int(known[ALL]["links"]),
        "labels": counts["labels"] + int(known[ALL]["labels"]),
    }


def _counts(movies: QuerySet[Movie] | list[int]) -> dict[str, int]:
    boxes = Box.objects.present().filter(movie__in=movies)
    return {
        "keyframes": Keyframe.objects.filter(movie__in=movies).count(),
        **boxes.aggregate(boxes=Count("pk"), links=Count("link_score")),
        "labels": Truth.objects.filter(box__movie__in=movies).count(),
    }


def site_counts() -> dict[str, Any]:
    states = (Job.State.QUEUED, Job.State.RUNNING, Job.State.FAILED)
    return {
        "projects": [project_counts(project) for project in Project.objects.all()],
        "jobs": {state.value: Job.objects.filter(state=state).count() for state in states},
        "devices": dict(Device.objects.order_by("work").values_list("work", "name")),
    }
