"""How far each movie has come, in the same few queries for any number of movies."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Q, QuerySet

from annotation.keyframe_stages import OPEN, STAGES
from consensus.ballots import Stage
from jobs.models import Job
from movies.models import Keyframe, Movie
from movies.parts import share_cut
from pipeline.ingest.preparation import complete_scene, cut_movie, link_people, propose_boxes
from pipeline.recount import recount_movie
from pipeline.tasks import MOVIE_JOBS
from projects.models import Project

# What a keyframe may have behind it.
STEPS: dict[str, Q] = {
    "cut": Q(has_still=True),
    "proposed": Q(proposed=True),
    "linked": Q(linked=True),
    "checked": Q(checked=True),
    "verified": Q(ready=True),
    "labelled": STAGES[Stage.SETTLED],
}
STOPPED = (Job.State.FAILED, Job.State.CANCELLED)
ACTIVE = (Job.State.QUEUED, Job.State.RUNNING)
PREPARING = {
    cut_movie.name: "cutting keyframes",
    propose_boxes.name: "drawing boxes",
    link_people.name: "linking boxes",
    complete_scene.name: "opening keyframes for labelling",
}


@dataclass(frozen=True)
class Progress:
    movie: Movie
    keyframes: int  # an estimate until the movie is fully cut
    withheld: int  # flagged or excluded, and so in no other count
    done: dict[str, int]
    jobs: list[Job]

    @property
    def stopped(self) -> list[Job]:
        return [job for job in self.jobs if job.state in STOPPED]

    @property
    def state(self) -> str:
        if self.stopped:
            return self.stopped[0].state
        if not self.movie.sha256:
            return "no video"
        if active := {job.kind for job in self.jobs if job.state in ACTIVE}:
            return "recounting" if active == {recount_movie.name} else "preparing"
        return "done" if self.done["labelled"] == self.keyframes else "labelling"


def jobs_of(movies: Sequence[Movie] | QuerySet[Movie]) -> QuerySet[Job]:
    subjects: Any = movies.values("pk") if isinstance(movies, QuerySet) else [movie.pk for movie in movies]
    return Job.objects.filter(kind__in=[kind.name for kind in MOVIE_JOBS], subject__in=subjects)


def progress_of(movies: Sequence[Movie]) -> list[Progress]:
    is_open = Q(status=OPEN)
    counters = {f"n_{step}": Count("pk", filter=is_open & done) for step, done in STEPS.items()}
    counters |= {"n_open": Count("pk", filter=is_open), "n_withheld": Count("pk", filter=~is_open)}
    rows = Keyframe.objects.filter(movie__in=movies).values("movie").annotate(**counters)
    counts = defaultdict(Counter[str], {row["movie"]: Counter(row) for row in rows})
    jobs = defaultdict(list)
    for job in jobs_of(movies).exclude(state=Job.State.DONE).order_by("pk"):
        jobs[job.subject].append(job)
    return [
        Progress(
            movie,
            max(counts[movie.pk]["n_open"], _expected(movie, counts[movie.pk]["n_cut"])),
            counts[movie.pk]["n_withheld"],
            {step: counts[movie.pk][f"n_{step}"] for step in STEPS},
            jobs[movie.pk],
        )
        for movie in movies
    ]


def uncounted_progress(movie: Movie) -> Progress:
    """With its jobs and no counts, so it cannot tell that the movie is done."""
    jobs = jobs_of([movie]).exclude(state=Job.State.DONE).order_by("pk")
    return Progress(movie, max(_expected(movie, 0), 1), 0, dict.fromkeys(STEPS, 0), list(jobs))


def _expected(movie: Movie, cut: int) -> int:
    start, end = movie.window or (0, movie.duration_ms or 0)
    return cut + round((1 - share_cut(movie)) * (end - start) / movie.interval_ms)


@dataclass(frozen=True)
class Preparation:
    """Of all the movies that workers have yet to get ready."""

    movies: int
    keyframes: int
    cut: int
    ready: int
    running: list[str]  # in words
    loading: bool  # the proposer, which has drawn nothing in them yet

    @property
    def left(self) -> int:
        return self.keyframes - self.ready


def preparation_of(movies: QuerySet[Movie]) -> Preparation | None:
    jobs = jobs_of(movies).filter(kind__in=PREPARING, state__in=ACTIVE)
    new = jobs.exclude(kind=link_people.name)  # linking alone follows every edit of a box
    if not (preparing := list(movies.filter(pk__in=new.values("subject")).defer("columns"))):
        return None
    steps = {step: Count("pk", filter=STEPS[step]) for step in ("cut", "proposed", "linked")}
    done = Keyframe.objects.filter(movie__in=preparing).aggregate(
        all=Count("pk"), **{f"n_{step}": count for step, count in steps.items()}
    )
    running = set(jobs.filter(state=Job.State.RUNNING).values_list("kind", flat=True))
    return Preparation(
        movies=len(preparing),
        keyframes=max(done["all"], done["n_cut"] + sum(_expected(movie, 0) for movie in preparing)),
        cut=done["n_cut"],
        ready=done["n_linked"],
        running=[words for kind, words in PREPARING.items() if kind in running],
        loading=propose_boxes.name in running and not done["n_proposed"],
    )


def stopped_by_project(projects: QuerySet[Project]) -> dict[int, int]:
    """How many movies have a job that failed or was cancelled."""
    movies = Movie.objects.filter(project__in=projects)
    stopped = movies.filter(pk__in=jobs_of(movies).filter(state__in=STOPPED).values("subject"))
    return dict(stopped.values_list("project").annotate(Count("pk")))
