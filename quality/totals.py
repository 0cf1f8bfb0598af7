from collections import Counter, defaultdict
from typing import Any

from django.db.models import Count, QuerySet

from annotation.keyframe_stages import STAGES
from consensus.ballots import Stage
from consensus.models import Truth
from detection.models import Box, Device
from jobs.models import Job
from movies.models import Keyframe, Movie, Split
from projects.models import Project
from quality.measures import ALL, Table, add_up
from quality.summaries import SUMMARISED, progress_so_far


def project_counts(project: Project) -> dict[str, Any]:
    return {"slug": project.slug, "movies": project.movies.count(), **_counts(project.movies.all())}


def summarised_counts(project: Project) -> dict[str, int]:
    """The same, reading rows only of the movies that have changed since they were summarised."""
    by_split, behind = progress_so_far(project)
    return {"movies": project.movies.count(), **_joined(add_up(by_split.values()), behind)}


def split_counts(project: Project) -> dict[str, dict[str, Any]]:
    by_split, behind = progress_so_far(project)
    uncounted = project.movies.filter(pk__in=behind)
    return {
        split: _joined(add_up([by_split.get(split, {})]), uncounted.filter(split=split)) for split in Split
    }


def labelling_progress(projects: QuerySet[Project]) -> dict[int, Counter[str]]:
    """By project, how many keyframes are `open` to labelling and how many `labelled`, in two queries."""
    movies = Movie.objects.filter(project__in=projects)
    totals = defaultdict[int, Counter[str]](Counter)
    for project, stages in movies.filter(SUMMARISED).values_list("project", "summary__progress__keyframes"):
        by_stage = Counter(stages)
        withheld = by_stage[Keyframe.Status.FLAGGED] + by_stage[Keyframe.Status.EXCLUDED]
        totals[project].update(open=by_stage.total() - withheld, labelled=by_stage[Stage.SETTLED])
    behind = movies.exclude(pk__in=movies.filter(SUMMARISED))
    keyframes = Keyframe.objects.filter(movie__in=behind, status=Keyframe.Status.OPEN).values(
        "movie__project"
    )
    for row in keyframes.annotate(open=Count("pk"), labelled=Count("pk", filter=STAGES[Stage.SETTLED])):
        totals[row["movie__project"]].update(open=row["open"], labelled=row["labelled"])
    return totals


def _joined(known: Table, behind: QuerySet[Movie] | list[int]) -> dict[str, int]:
    counts = _counts(behind)
    return {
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
