"""Stored statistics: computed on the spot for a small dataset, and by a worker for a large one."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from consensus.models import Truth
from detection.models import Individual
from evaluation.models import Statistics
from jobs.attempts import Attempt, Writing
from jobs.kinds import job_kind, retry
from jobs.models import Job
from movies.models import Keyframe
from projects.fingerprints import fingerprint
from projects.models import Project
from releases.models import Release

# Keyframes, and labels.
MOST_ROWS_INLINE = 10_000
FRESH = timedelta(hours=1)
# Between computations, so that an open page does not keep a worker busy while people label.
REST = timedelta(seconds=30)
# Raised whenever the same dataset would get other figures, so that stored ones are computed again.
METHOD = 4


def statistics_of(
    project: Project, release: Release | None, split: str, again: bool = False
) -> tuple[Statistics, Job | None]:
    """What is stored, and the job that is replacing it or failed to. `again` does not wait for it to age."""
    if release:
        release.check_frozen()
    statistics, _ = Statistics.objects.defer("results").get_or_create(
        project=project, release=release, split=split
    )
    if is_outdated := statistics.computed and statistics.method != METHOD:
        statistics.computed = statistics.figures = None
    if release and statistics.computed:
        return statistics, None
    if _is_small(project, release):
        _compute(statistics)
        return statistics, None
    jobs = compute_statistics.jobs().filter(subject=statistics.pk)
    job = jobs.first()
    if job is None:
        compute_statistics.enqueue(statistics)
    elif again or (job.state == Job.State.DONE and (is_outdated or _is_due(statistics, job))):
        retry(job)
    unfinished = jobs.exclude(state=Job.State.DONE).first()
    if unfinished is None:  # perhaps only just
        statistics.refresh_from_db()
    return statistics, unfinished


@job_kind("Compute statistics", queue="labels", priority=-1)
def compute_statistics(attempt: Attempt, statistics_id: int) -> None:
    if statistics := Statistics.objects.defer("results").filter(pk=statistics_id).first():
        _compute(statistics, attempt.writing)


def _compute(statistics: Statistics, writing: Writing = transaction.atomic) -> None:
    from evaluation.results import Results
    from evaluation.statistics import describe
    from evaluation.truth import truth_in_dataset
    from releases.dataset import open_dataset

    statistics.computed, statistics.method = timezone.now(), METHOD
    statistics.stamp = _stamp(statistics.project)
    with open_dataset(statistics.project, statistics.release) as dataset:
        statistics.figures = describe(truth_in_dataset(dataset, statistics.split or None))
        statistics.results = Results.of(dataset, statistics.split or None).packed()
    with writing():
        statistics.save(update_fields=["computed", "figures", "method", "results", "stamp"])


def _is_due(statistics: Statistics, job: Job) -> bool:
    age = timezone.now() - job.changed
    return age > FRESH or (age > REST and has_changed(statistics))


def has_changed(statistics: Statistics) -> bool:
    return not statistics.release and statistics.stamp != _stamp(statistics.project)


def _stamp(project: Project) -> str:
    """It is quick, and changes with nearly everything that the figures depend on."""
    movies = project.movies.order_by("pk").values_list("name", "split", "columns", "summary__changes")
    names = Individual.objects.filter(movie__project=project).order_by("pk").values_list("person", "name")
    labels = project.labels.values_list("name", "retired", "absence")
    latest = project.submissions.aggregate(Max("pk")), project.imports.aggregate(Max("imported"))
    return fingerprint([*movies, *names, *labels, latest])


def _is_small(project: Project, release: Release | None) -> bool:
    if release:
        splits = release.summary["splits"].values()
        sizes = (sum(counts[rows] for counts in splits) for rows in ("keyframes", "labels"))
        return max(*sizes, *release.summary.get("model", {}).values()) <= MOST_ROWS_INLINE
    keyframes = Keyframe.objects.filter(movie__project=project)
    labels = Truth.objects.filter(box__movie__project=project)
    return not (keyframes[MOST_ROWS_INLINE:].exists() or labels[MOST_ROWS_INLINE:].exists())
